package slack

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
)

// defaultDelay is for a limit that does not say how long it lasts. Slack counts by the minute.
const defaultDelay = time.Minute

var errTooLarge = errors.New("the answer is over the limit")

var tokenCodes = []string{"not_authed", "invalid_auth", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type"}

var teamCodes = []string{"team_access_not_granted", "team_not_found"}

// A refusal has an HTTP status other than 200, or else Slack's code for an error.
type refusal struct {
	status       int
	code, needed string
}

func refused(response *http.Response) error {
	err := refusal{status: response.StatusCode}
	delay, _ := time.ParseDuration(response.Header.Get("Retry-After") + "s")
	if delay <= 0 && err.status == http.StatusTooManyRequests {
		delay = defaultDelay
	}
	if delay > 0 {
		return connectors.RetryAfter(err, delay)
	}
	return err
}

func (r refusal) Error() string {
	switch {
	case r.status != 0:
		return fmt.Sprintf("Slack answered %d %s", r.status, http.StatusText(r.status))
	case r.code == "missing_scope":
		return fmt.Sprintf("the token lacks the scope %s; add it to the app, and install that again", r.needed)
	case slices.Contains(teamCodes, r.code):
		return fmt.Sprintf("the token does not reach this workspace (%s); check team_id, and that the app is added to the workspace", r.code)
	case slices.Contains(tokenCodes, r.code):
		return fmt.Sprintf("Slack refuses the token (%s); copy a bot or user token from the app's OAuth page", r.code)
	}
	return "Slack answered " + r.code
}

var codeForm = regexp.MustCompile(`^[a-z_.,:]{1,200}$`)

// harmless lets only a code or a list of scopes into an error, so that no server can put the token there.
func harmless(word string) string {
	if !codeForm.MatchString(word) {
		return "(unreadable)"
	}
	return word
}

func hasCode(err error, codes ...string) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && slices.Contains(codes, r.code)
}

// isFinal reports whether err is a status that asking again will not change.
func isFinal(err error) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.status != 0 && r.status < 500 && r.status != http.StatusTooManyRequests && r.status != http.StatusRequestTimeout
}

// classed tells the runner what to do about a method's error. Any other, such as
// invalid_cursor, passes: the next try starts from a stored time.
func classed(err error) error {
	switch {
	case isFinal(err):
		return connectors.Permanent(fmt.Errorf("%w; check the base URL, which ends in /api", err))
	case hasCode(err, "missing_scope"), hasCode(err, tokenCodes...), hasCode(err, teamCodes...):
		return connectors.Permanent(err)
	case hasCode(err, "ratelimited"):
		return connectors.RetryAfter(err, defaultDelay)
	}
	return err
}
