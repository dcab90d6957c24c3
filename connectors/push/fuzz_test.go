package push_test

import (
	"strings"
	"testing"

	"github.com/skein/skein/connectors/internal/valid"
)

func FuzzReceive(f *testing.F) {
	for _, body := range []string{eml, "\ufeffFrom ada\n" + eml, a + "\n" + b, "[" + a + "," + b + "]"} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		e, err := receiver.Receive("", []byte(body))
		if err != nil && (strings.Contains(err.Error(), "\n") || len(e.Batch.Messages) > 0) {
			t.Errorf("got %q and %d messages", err, len(e.Batch.Messages))
		}
		if err := valid.Batch(e.Batch); err != nil {
			t.Error(err)
		}
		for _, m := range e.Batch.Messages {
			if m.Export != nil {
				t.Errorf("a line of an export got through: %s", m.Export)
			}
		}
	})
}
