// Package quote finds the words that a mail's author wrote.
package quote

import "strings"

// A Role is how a mail stands to the earlier mail in its body.
type Role int

// The roles.
const (
	Opening Role = iota
	Reply
	Forward
)

// Mail is what the header says about a body.
type Mail struct {
	Role   Role
	Author string
}

// Strip returns text without quotes and signature.
func Strip(text string, m Mail) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if line == "-- \n" || strings.HasPrefix(line, "________") {
			break
		}
		if m.Role != Reply || line[0] != '>' && !strings.HasSuffix(line, "wrote:\n") {
			b.WriteString(line)
		}
	}
	return strings.TrimSpace(b.String())
}
