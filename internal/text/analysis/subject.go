package analysis

import (
	"regexp"
	"strings"
)

// Clients and lists put these before a subject: "Re:", "AW[2]:", "[team]".
var subjectPrefixes = regexp.MustCompile(`(?i)^(\s*((re|fwd?|aw|wg|sv|vs|antw|tr|rv|res|enc|odp|r|i|rif|ynt|vá|отв|返信|転送|回复|答复|回覆|转发)\s*(\[\d+\])?\s*[:：]|\[[^\]]{0,40}\]))+\s*`)

// Topic returns a subject without its reply marks and list tags.
func Topic(subject string) string {
	return subject[len(subjectPrefixes.FindString(subject)):]
}

// HasReplyMark reports whether a subject begins as a reply's or a forward's does. A list's tag alone is no such mark.
func HasReplyMark(subject string) bool {
	return strings.ContainsAny(subjectPrefixes.FindString(subject), ":：")
}

// WithoutURLs returns text with each web address blanked. Offsets stay as they are.
func WithoutURLs(text string) string {
	var blanked []byte
	for at := 0; ; {
		i := strings.Index(text[at:], "://")
		if i < 0 {
			break
		}
		start := at + len(strings.TrimRight(text[at:at+i], "htpsfHTPSF")) // Go back over http, https or ftp.
		at += i
		for at < len(text) && ' ' < text[at] && text[at] < 0x7f && !strings.ContainsRune(`<>"`, rune(text[at])) {
			at++
		}
		if blanked == nil {
			blanked = []byte(text)
		}
		for i := start; i < at; i++ {
			blanked[i] = ' '
		}
	}
	if blanked == nil {
		return text
	}
	return string(blanked)
}
