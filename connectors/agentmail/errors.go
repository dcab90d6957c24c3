package agentmail

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/httpclient"
)

var (
	errMalformed = errors.New("AgentMail's answer is malformed")
	errBadLink   = errors.New("the link to the body is not an HTTPS URL")
)

// explain names AgentMail in the error of a request, adds the fix, and passes on Retry-After.
func explain(err error) error {
	status, answered := errors.AsType[*httpclient.StatusError](err)
	switch {
	case answered:
		err = fmt.Errorf("AgentMail answered %w %s%s", err, http.StatusText(status.Code), fixFor(status))
		return connectors.RetryAfter(err, status.RetryAfter)
	case errors.Is(err, httpclient.ErrTooLarge):
		return fmt.Errorf("%w: %w", errMalformed, err)
	}
	return fmt.Errorf("reach AgentMail: %w", err)
}

func fixFor(status *httpclient.StatusError) string {
	var reply struct{ Code string }
	_ = json.Unmarshal(status.Body, &reply) // A gateway's answer has no code, and may not be JSON.
	switch {
	case reply.Code == "missing_permission":
		return "; give the API key the permissions inbox_read and message_read"
	case status.Code == http.StatusUnauthorized, status.Code == http.StatusForbidden:
		return "; check the API key, and that the base URL is its region's"
	case reply.Code == "not_found":
		return "; it is deleted, misspelled or out of the API key's scope"
	case status.Code == http.StatusNotFound:
		return "; check the base URL, which ends in /v0"
	}
	return ""
}

func hasStatus(err error, statuses ...int) bool {
	return slices.Contains(statuses, httpclient.Status(err))
}

// classify marks the refusals that asking again will not change.
func classify(err error) error {
	if isBadRequest(err) || isDenied(err) {
		return connectors.Permanent(err)
	}
	return err
}

// isBadRequest reports whether AgentMail found fault with what was asked for.
func isBadRequest(err error) bool {
	return hasStatus(err, http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity)
}

func isDenied(err error) bool { return hasStatus(err, http.StatusUnauthorized, http.StatusForbidden) }

// isThrottled reports whether AgentMail wants no further request for now.
func isThrottled(err error) bool {
	return hasStatus(err, http.StatusTooManyRequests) || connectors.RetryDelay(err) > 0
}

// isUnreadable reports whether the fault lies with the one message that was asked for.
func isUnreadable(err error) bool {
	return errors.Is(err, errMalformed) || isBadRequest(err)
}

func isBadToken(err error, token string) bool {
	return token != "" && hasStatus(err, http.StatusBadRequest)
}
