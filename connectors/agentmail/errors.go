package agentmail

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
)

var (
	errMalformed = errors.New("AgentMail's answer is malformed")
	errBadLink   = errors.New("the link to the body is not an HTTPS URL")
)

// A refusal is an answer other than 200. Its text is our own, because a server's
// may repeat the key.
type refusal struct {
	status int
	code   string
}

func refused(response *http.Response, body []byte) error {
	var reply struct{ Code string }
	_ = json.Unmarshal(body, &reply) // A gateway's answer has no code, and may not be JSON.
	err := refusal{response.StatusCode, reply.Code}
	if delay := retryDelay(response.Header); delay > 0 {
		return connectors.RetryAfter(err, delay)
	}
	return err
}

func (r refusal) Error() string {
	answer := fmt.Sprintf("AgentMail answered %d %s", r.status, http.StatusText(r.status))
	switch {
	case r.code == "missing_permission":
		return answer + "; give the API key the permissions inbox_read and message_read"
	case r.status == http.StatusUnauthorized, r.status == http.StatusForbidden:
		return answer + "; check the API key, and that the base URL is its region's"
	case r.code == "not_found":
		return answer + "; it is deleted, misspelled or out of the API key's scope"
	case r.status == http.StatusNotFound:
		return answer + "; check the base URL, which ends in /v0"
	}
	return answer
}

func retryDelay(h http.Header) time.Duration {
	if delay, err := time.ParseDuration(h.Get("Retry-After-Ms") + "ms"); err == nil {
		return delay
	}
	if date, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return time.Until(date)
	}
	delay, _ := time.ParseDuration(h.Get("Retry-After") + "s")
	return delay
}

func hasStatus(err error, statuses ...int) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && slices.Contains(statuses, r.status)
}

// classed marks the refusals that asking again will not change.
func classed(err error) error {
	if hasStatus(err, http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusUnprocessableEntity) {
		return connectors.Permanent(err)
	}
	return err
}

// isThrottled reports whether AgentMail wants no further request for now.
func isThrottled(err error) bool {
	return hasStatus(err, http.StatusTooManyRequests) || connectors.RetryDelay(err) > 0
}

// isUnreadable reports whether the fault lies with the one message that was asked for.
func isUnreadable(err error) bool {
	return errors.Is(err, errMalformed) || hasStatus(err, http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity)
}

func isBadToken(err error, token string) bool {
	return token != "" && hasStatus(err, http.StatusBadRequest)
}
