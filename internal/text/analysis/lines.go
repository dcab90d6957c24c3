package analysis

import "strings"

// LineOf returns the test of whether text has a line, however that is indented.
func LineOf(text string) func(line string) bool {
	lines := map[string]bool{}
	for line := range strings.Lines(text) {
		lines[strings.TrimSpace(line)] = true
	}
	return func(line string) bool { return lines[strings.TrimSpace(line)] }
}
