package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

const noSubject = "(no subject)"

// jsonOutput returns stdout for whole lines of JSON.
func jsonOutput() io.Writer {
	if isTerminal(os.Stdout) {
		return c1Escaper{os.Stdout}
	}
	return os.Stdout
}

// A c1Escaper escapes the C1 controls, which JSON allows in a string and some
// terminals obey.
type c1Escaper struct{ io.Writer }

var c1Controls = regexp.MustCompile(`[\x{80}-\x{9f}]`)

func (w c1Escaper) Write(line []byte) (int, error) {
	// In UTF-8, the second byte of a C1 control is its code point.
	escape := func(control []byte) []byte { return fmt.Appendf(nil, `\u%04x`, control[1]) }
	_, err := w.Writer.Write(c1Controls.ReplaceAllFunc(line, escape))
	return len(line), err
}

// print writes a command's result to stdout: value as one line of JSON, or what
// text makes of it.
func (a *app) print(value any, text func(*printer)) error {
	if a.json {
		lines := json.NewEncoder(jsonOutput())
		lines.SetEscapeHTML(false)
		return lines.Encode(value)
	}
	p := &printer{Writer: bufio.NewWriter(os.Stdout), width: 100}
	if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
		p.width = min(width, p.width)
		p.styled = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	text(p)
	return p.Flush()
}

// A printer writes for people. Every value passes through [oneLine], so that
// nothing a sender wrote can steer the terminal or pass for a line of ours.
type printer struct {
	*bufio.Writer
	width  int
	styled bool
}

// These are strings to print with emphasis, where the terminal has it.
type (
	bold  string
	faint string
)

func (p *printer) linef(format string, values ...any) {
	style := func(code, s string) string {
		if p.styled {
			return "\x1b[" + code + "m" + oneLine(s) + "\x1b[0m"
		}
		return oneLine(s)
	}
	for i, value := range values {
		switch v := value.(type) {
		case string:
			values[i] = oneLine(v)
		case bold:
			values[i] = style("1", string(v))
		case faint:
			values[i] = style("2", string(v))
		}
	}
	fmt.Fprintf(p, format+"\n", values...)
}

// block prints each line of text behind a margin.
func (p *printer) block(margin, text string) {
	for line := range strings.Lines(strings.Trim(text, "\n")) {
		p.linef("%s", strings.TrimRight(margin+line, " \r\n"))
	}
}

// wrapped is block with long lines broken between words, to fit the width.
func (p *printer) wrapped(margin, text string) {
	for long := range strings.Lines(strings.Trim(text, "\n")) {
		line := ""
		for word := range strings.SplitSeq(strings.TrimSuffix(long, "\n"), " ") {
			if strings.TrimSpace(line) != "" && uniseg.StringWidth(margin+line+word) > p.width {
				p.block(margin, line)
				line = ""
			}
			line += word + " "
		}
		p.block(margin, line)
	}
}

// oneLine makes s safe for a terminal: line breaks become spaces, and other
// controls, and overrides of the text's direction, become U+FFFD.
func oneLine(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return r
		case r == '\n', r == '\r':
			return ' '
		case unicode.IsControl(r), r == '\u202d', r == '\u202e':
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// notef tells the user something on stderr.
func notef(format string, values ...any) {
	fmt.Fprintln(os.Stderr, oneLine(fmt.Sprintf(format, values...)))
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// count returns a number with its noun, as in "1 memory" or "2 memories".
func count(n int, noun string) string { return strconv.Itoa(n) + " " + english.PluralWord(n, noun, "") }
