package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/skein/skein/internal/base/httpclient"
)

var (
	errQuota    = errors.New("the account's quota or credit is used up; raise it with the provider")
	errBadReply = errors.New("its reply is not that of a chat API; check api and url")
)

// A fault is the body of a failed request.
type fault struct {
	Message, Type string
	// Code is text for OpenAI, and a number for llama.cpp and vLLM.
	Code any
}

func readFault(body []byte) fault {
	var parsed struct{ Error fault }
	_ = json.Unmarshal(body, &parsed) // A body of another form is taken as the message.
	parsed.Error.Message = cmp.Or(parsed.Error.Message, strings.TrimSpace(string(body)))
	return parsed.Error
}

// isQuota tells a 429 that no pause will end from one that is a rate limit.
func (f fault) isQuota() bool {
	return f.Code == "insufficient_quota" || f.Type == "insufficient_quota" || f.Type == "billing_error"
}

var tooLong = regexp.MustCompile(`(?i)context (length|size|window)|prompt is too long`)

func (f fault) isTooLong() bool {
	return f.Code == "context_length_exceeded" || f.Type == "exceed_context_size_error" || tooLong.MatchString(f.Message)
}

func isBadRequest(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge ||
		status == http.StatusUnprocessableEntity
}

// mayBeThePrompt reports whether both a bad text and a wrong setting could have given an error.
func mayBeThePrompt(err error) bool {
	status := httpclient.Status(err)
	return isBadRequest(status) || status == http.StatusInternalServerError
}

// isLost reports whether the server may have done the work, and only its answer is missing.
func isLost(err error) bool {
	const cloudflareTimeout = 524
	if status := httpclient.Status(err); status != 0 {
		return status == http.StatusGatewayTimeout || status == cloudflareTimeout
	}
	_, isNetwork := errors.AsType[*httpclient.NetworkError](err)
	return isNetwork && httpclient.IsTransient(err)
}

// explain adds the fix to the error of a request.
func explain(err error) error {
	status := httpclient.Status(err)
	switch {
	case errors.Is(err, errQuota), errors.Is(err, errBadReply):
		return err
	case httpclient.IsUnreachable(err):
		return fmt.Errorf("nothing answers (%w); start the server or correct the url", err)
	case httpclient.IsTLSFailure(err):
		return fmt.Errorf("%w; check the url and the server's certificate", err)
	case status == 0:
		return fmt.Errorf("%w; check the server, or raise timeout if it is slow", err)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("%w; check the API key", err)
	case status == http.StatusPaymentRequired:
		return errQuota
	case httpclient.IsTransient(err):
		return fmt.Errorf("%w; try again later", err)
	}
	return fmt.Errorf("%w; check the model's name and the url, which usually ends in /v1", err)
}
