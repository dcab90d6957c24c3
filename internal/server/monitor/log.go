package monitor

import (
	"io"
	"log/slog"
	"regexp"
	"strings"
)

// NewLog returns a log of key=value lines, or of JSON.
//
// An error may quote what a sender or a server wrote, for the one who gets it as an
// answer. The log travels further and is beyond `skein forget`, so it leaves out what is quoted.
func NewLog(w io.Writer, json bool) *slog.Logger {
	options := &slog.HandlerOptions{ReplaceAttr: forLog}
	if json {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

func forLog(_ []string, a slog.Attr) slog.Attr {
	switch _, isError := a.Value.Any().(error); {
	case isError, a.Key == "error", a.Key == slog.MessageKey:
		return slog.String(a.Key, withoutQuotations(a.Value.String()))
	case a.Value.Kind() == slog.KindTime:
		return slog.Time(a.Key, a.Value.Time().UTC())
	case a.Value.Kind() == slog.KindDuration: // JSON would give nanoseconds.
		return slog.String(a.Key, a.Value.String())
	}
	return a
}

// quotation matches our own advice, as in tls = "starttls", or else a string, which may be
// cut short, with the number that a JSON field of that name is said to be.
var quotation = regexp.MustCompile(` = "[a-z]+"|"(?s:\\.|[^"\\])*"?( is \[?-?\d[\d.,\]]*)?`)

func withoutQuotations(text string) string {
	return quotation.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, " = ") {
			return match
		}
		return "[...]"
	})
}
