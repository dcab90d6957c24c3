package index_test

import (
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/index"
)

const logLine = "[ERROR] 2026-01-05T09:04:00 kiln_ctl.c:88 rc=-1 /dev/ttyS0\n"

func TestProse(t *testing.T) {
	for text, want := range map[string]string{
		"The kiln stops:\n" + logLine + "Any idea why?":                  "The kiln stops: Any idea why?",
		"> It is in /usr/local/share/kiln/x, see https://example.com/a":  "It is in see",
		"To: Ada Park/Sales@ACME, Ben Okoro/Legal@ACME\nWe take 15% off": "We take 15% off",
		"请把合同寄给王喆，一共3份，谢谢。":                                              "请把合同寄给王喆，一共3份，谢谢。",
		"PLEASE DON'T SHOUT!": "PLEASE DON'T SHOUT!",
	} {
		if got := index.Prose(text); got != want {
			t.Errorf("Prose(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestOnlyTheProseOfAMailsLaterChunksIsEmbedded(t *testing.T) {
	m := &model.Message{Kind: model.Email}
	m.OwnText = strings.Repeat(logLine, 60) + "\n" + strings.Repeat("The relay was stuck, so we changed it. ", 15) + "\n" + logLine
	chunks := index.Chunks(m, true, false)
	var texts []string
	for _, c := range chunks {
		text, id := index.ChunkText(model.NamespaceOf("c"), m, "", c.Span)
		if id != c.ID {
			t.Errorf("the chunk at %d has another id when it is read again", c.Start)
		}
		texts = append(texts, text)
	}
	later := strings.Join(texts[1:], " ")
	if !strings.Contains(texts[0], "kiln_ctl") || strings.Contains(later, "kiln_ctl") || !strings.Contains(later, "The relay") {
		t.Errorf("embedded %q", texts)
	}
}
