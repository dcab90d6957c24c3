package console

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/skein/skein/internal/base/usererr"
)

// noticeFields tell a page what the action before it did. They hold no free text, so a
// crafted link cannot make the console show a false message.
var noticeFields = []string{"done", "messages", "memories", "listed", "tried"}

// A notice says what the action before a page did. Tone is a class of the style sheet.
type notice struct{ Text, Tone string }

func (v *visit) notice() *notice {
	var counts []string
	if n := v.intField("messages"); n > 0 {
		counts = append(counts, count(n, "message"))
	}
	if n := v.intField("memories"); n > 0 {
		counts = append(counts, count(n, "memory"))
	}
	what := strings.Join(counts, " and ")
	bySender := v.field("listed") != ""
	switch v.field("done") {
	case "sync":
		return &notice{"The sync has started. Reload this page to follow it.", "good"}
	case "close":
		return &notice{"The task is closed.", "good"}
	case "reopen":
		return &notice{"The task is open again.", "good"}
	case "hold":
		return holdNotice(what, bySender)
	case "release":
		return releaseNotice(what, bySender)
	}
	return nil
}

func holdNotice(what string, bySender bool) *notice {
	const denied = "The sender is on the deny list, so what they send from now on is held."
	switch {
	case bySender && what == "":
		return &notice{denied, "good"}
	case bySender:
		return &notice{"Put " + what + " on hold. " + denied, "good"}
	case what == "":
		return &notice{"That was on hold already.", "warn"}
	}
	return &notice{"Put " + what + " on hold.", "good"}
}

func releaseNotice(what string, bySender bool) *notice {
	const allowed = "The sender is not on the deny list now."
	switch {
	case bySender && what == "":
		return &notice{allowed, "good"}
	case bySender:
		return &notice{"Released " + what + ". " + allowed, "good"}
	case what == "":
		return &notice{"Nothing was released.", "warn"}
	}
	return &notice{"Released " + what + ".", "good"}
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

func invalid(message string) error { return usererr.New(usererr.Invalid, message) }
