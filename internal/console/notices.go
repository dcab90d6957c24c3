package console

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/skein/skein/internal/access"
)

// noticeFields tell a page what the action before it did. They hold no prose, so a
// link cannot put words in the console's mouth.
var noticeFields = []string{"done", "messages", "memories"}

func (v *visit) notice() string {
	var counts []string
	if n, _ := strconv.Atoi(v.field("messages")); n > 0 {
		counts = append(counts, count(n, "message"))
	}
	if n, _ := strconv.Atoi(v.field("memories")); n > 0 {
		counts = append(counts, count(n, "memory"))
	}
	what := cmp.Or(strings.Join(counts, " and "), "nothing")
	return map[string]string{
		"release": "Released " + what + ".",
		"hold":    "Put " + what + " on hold.",
		"sync":    "The sync has started. Reload this page to follow it.",
	}[v.field("done")]
}

// A problem is an error as a page shows it.
type problem struct {
	Status      int
	Title, Text string
}

var titles = map[int]string{
	http.StatusUnauthorized:       "Not signed in",
	http.StatusForbidden:          "Not allowed",
	http.StatusNotFound:           "Not found",
	http.StatusTooManyRequests:    "Too many requests",
	http.StatusServiceUnavailable: "Not available",
}

func problemOf(status int, text string) *problem {
	return &problem{status, cmp.Or(titles[status], "That cannot be done"), text}
}

func invalid(message string) error { return &access.Error{Kind: access.Invalid, Message: message} }
