package part

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// metaCharset finds the charset that an HTML part declares. charset.DetermineEncoding cannot
// replace it: that guesses Windows-1252 where there is none, and does not say that it guessed.
var metaCharset = regexp.MustCompile(`(?i)<meta[^>]+charset\s*=\s*["']?([\w.:-]+)`)

// Text returns the content as valid UTF-8 with "\n" line ends. It reads at most limit
// bytes, and whole is false if there are more.
func (p *Part) Text(limit int) (text string, whole bool, fault Fault) {
	content := p.Content()
	label := p.Param("charset")
	if label == "" && p.Type == "text/html" { // HTML may declare its own
		if m := metaCharset.FindSubmatch(content[:min(len(content), 1024)]); m != nil {
			label = string(m[1])
		}
	}
	end := min(len(content), limit)
	// A cut within a UTF-8 character would be reported as the sender's fault.
	for back := 1; back < utf8.UTFMax && end > 0 && end < len(content) && !utf8.RuneStart(content[end]); back++ {
		end--
	}
	text, fault = Decode(content[:end], label)
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	if p.Type == "text/plain" && strings.EqualFold(p.Param("format"), "flowed") {
		text = unflow(text, strings.EqualFold(p.Param("delsp"), "yes"))
	}
	return text, len(content) <= limit, fault
}

// unflow joins the soft-broken lines of format=flowed text (RFC 3676).
func unflow(text string, deleteSpace bool) string {
	var b strings.Builder
	b.Grow(len(text))
	open := -1 // the quote depth of the line being continued
	for line := range strings.SplitSeq(text, "\n") {
		content := strings.TrimLeft(line, ">")
		depth := len(line) - len(content)
		content = strings.TrimPrefix(content, " ")
		// A line that begins " > " is a quote by another client, and is not joined to the one before.
		if open >= 0 && (depth != open || content == "-- " || content == "" || content[0] == '>') {
			b.WriteByte('\n')
			open = -1
		}
		if open < 0 && depth > 0 {
			b.WriteString(line[:depth])
			b.WriteByte(' ')
		}
		if !strings.HasSuffix(content, " ") || content == "-- " {
			b.WriteString(content)
			b.WriteByte('\n')
			open = -1
			continue
		}
		if deleteSpace {
			content = content[:len(content)-1]
		}
		b.WriteString(content)
		open = depth
	}
	return b.String()
}
