package slack

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/httpclient"
)

// defaultDelay is for a limit that does not say how long it lasts. Slack counts by the minute.
const defaultDelay = time.Minute

var tokenCodes = []string{
	"not_authed", "invalid_auth", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type",
}

var teamCodes = []string{"team_access_not_granted", "team_not_found"}

// An apiError is an answer with status 200 and "ok": false.
type apiError struct {
	code   string
	needed string // the scope that the token lacks
}

func (e apiError) Error() string {
	switch {
	case e.code == "missing_scope":
		return fmt.Sprintf("the token lacks the scope %s; add it to the app, and install that again", e.needed)
	case slices.Contains(teamCodes, e.code):
		return fmt.Sprintf("the token does not reach this workspace (%s); check team_id, and that the app is added to the workspace", e.code)
	case slices.Contains(tokenCodes, e.code):
		return fmt.Sprintf("Slack refuses the token (%s); copy a bot or user token from the app's OAuth page", e.code)
	}
	return "Slack answered " + e.code
}

var codeForm = regexp.MustCompile(`^[a-z_.,:]{1,200}$`)

// sanitizeCode lets only an error code or a list of scopes through, so that no server can put the token in an error.
func sanitizeCode(code string) string {
	if !codeForm.MatchString(code) {
		return "(unreadable)"
	}
	return code
}

func hasCode(err error, codes ...string) bool {
	e, ok := errors.AsType[apiError](err)
	return ok && slices.Contains(codes, e.code)
}

// isFinal reports whether err is a status that asking again will not change.
func isFinal(err error) bool { return httpclient.Status(err) != 0 && !httpclient.IsTransient(err) }

// explain names Slack in the error of a request, and marks a rate limit for the scheduler.
func explain(err error) error {
	status, answered := errors.AsType[*httpclient.StatusError](err)
	if !answered {
		return fmt.Errorf("reach Slack: %w", err)
	}
	err = fmt.Errorf("Slack answered %w %s", err, http.StatusText(status.Code)) //nolint:staticcheck // Slack is a name.
	if status.RetryAfter == 0 && status.Code == http.StatusTooManyRequests {
		return connectors.RetryAfter(err, defaultDelay)
	}
	return connectors.RetryAfter(err, status.RetryAfter)
}

// classify marks a method's error as permanent, or as a rate limit. Any other error,
// such as invalid_cursor, is transient: the next try starts from a stored time.
func classify(err error) error {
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
