package daemon

import (
	"io"
	"log/slog"
	"regexp"
	"strings"
)

// NewLog returns a log of key=value lines, or of JSON.
//
// An error may quote what a sender or a server wrote, which helps the caller who gets it.
// But logs are copied elsewhere, and `skein forget` cannot reach them, so the log leaves out what is quoted.
func NewLog(w io.Writer, json bool) *slog.Logger {
	options := &slog.HandlerOptions{ReplaceAttr: forLog}
	if json {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

func forLog(_ []string, a slog.Attr) slog.Attr {
	_, isError := a.Value.Any().(error)
	switch {
	case isError, a.Key == "error", a.Key == slog.MessageKey:
		return slog.String(a.Key, withoutQuotations(a.Value.String()))
	case a.Value.Kind() == slog.KindTime:
		return slog.Time(a.Key, a.Value.Time().UTC())
	case a.Value.Kind() == slog.KindDuration: // JSON would give nanoseconds.
		return slog.String(a.Key, a.Value.String())
	}
	return a
}

// quotation matches one of two things. The first is our own advice, as in `tls = "starttls"`, which stays.
// The second is a quoted string, perhaps cut short, with any number after it, as in `"from" is 4915550100`.
var quotation = regexp.MustCompile(` = "[a-z]+"|"(?s:\\.|[^"\\])*"?( is \[?-?\d[\d.,\]]*)?`)

func withoutQuotations(text string) string {
	return quotation.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, " = ") {
			return match
		}
		return "[...]"
	})
}
