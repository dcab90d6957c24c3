package logbook

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/connectortest"
	"github.com/skein/skein/connectors/sourcetype"
)

func TestContract(t *testing.T) {
	connectortest.Run(t, func(t *testing.T) connectortest.Source {
		path := filepath.Join(t.TempDir(), "hall.log")
		content := "a line that is no entry\n"
		lines := 1
		write := func(texts ...string) (want []connectors.Message) {
			for _, text := range texts {
				content += "2026-01-05T09:04:00Z | ada | " + text + "\r\n"
				lines++
				want = append(want, connectors.Message{Kind: connectors.Chat, ID: fmt.Sprint("logbook:hall.log:", lines), Text: text})
			}
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			return want
		}
		return connectortest.Source{
			New:  func() connectors.Connector { return Connector{Path: path, BatchSize: 2} },
			Want: write("one", "two", "three", "four"),
			Add:  func() []connectors.Message { return write("five") },
		}
	})
}

func TestDoctorNoticesAMissingFile(t *testing.T) {
	source, err := (&config{File: filepath.Join(t.TempDir(), "none.log")}).Open(sourcetype.Env{})
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := source.Connector.(connectors.Prober).Probe(t.Context()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("Probe returned %v", err)
	}
}
