package quote

import (
	"slices"
	"strings"
	"testing"
)

func FuzzStrip(f *testing.F) {
	for _, c := range cases {
		f.Add(strings.ReplaceAll(c.body, "✂", ""), uint8(c.role))
	}
	unmarked := func(line string) string { return strings.TrimSpace(strings.ReplaceAll(line, ">", "")) }
	f.Fuzz(func(t *testing.T, text string, role uint8) {
		m := Mail{Role: Role(role) % (Forward + 1), Author: "Ada Marsh"}
		// It drops whole lines, and neither moves nor invents one.
		rest := strings.Split(text, "\n")
		for kept := range strings.SplitSeq(Strip(text, m), "\n") {
			i := slices.IndexFunc(rest, func(line string) bool { return unmarked(line) == unmarked(kept) })
			if kept != "" && i < 0 {
				t.Fatalf("%q is not among the lines that are left", kept)
			} else if kept != "" {
				rest = rest[i+1:]
			}
		}
		const opening = "The hall is free on Friday, if we pay by then."
		if got := Strip(opening+"\n\n"+text, m); !strings.HasPrefix(got, opening) {
			t.Errorf("what follows an opening paragraph takes it along: %q", got)
		}
	})
}
