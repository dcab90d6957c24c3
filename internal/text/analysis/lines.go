package analysis

import "strings"

// LineOf returns a function that reports whether text has a given line. It ignores the space around lines.
func LineOf(text string) func(line string) bool {
	lines := map[string]bool{}
	for line := range strings.Lines(text) {
		lines[strings.TrimSpace(line)] = true
	}
	return func(line string) bool { return lines[strings.TrimSpace(line)] }
}
