package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/connectortest"
	"github.com/skein/skein/sink"
)

func TestContract(t *testing.T) {
	connectortest.Run(t, func(t *testing.T) connectortest.Source {
		path := filepath.Join(t.TempDir(), "hall.log")
		content, lines := "a line that is no entry\n", 1
		write := func(texts ...string) (want []connectors.Message) {
			for _, text := range texts {
				content, lines = content+"2026-01-05T09:04:00Z | ada | "+text+"\r\n", lines+1
				want = append(want, connectors.Message{Kind: connectors.Chat, ID: fmt.Sprint("logbook:hall.log:", lines), Text: text})
			}
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			return want
		}
		return connectortest.Source{
			New:  func() connectors.Connector { return Logbook{Path: path, BatchSize: 2} },
			Want: write("one", "two", "three", "four"),
			Add:  func() []connectors.Message { return write("five") },
		}
	})
}

func TestSyncsIntoAStoreOnce(t *testing.T) {
	store := filepath.Join(t.TempDir(), "logbook.db")
	for _, want := range []sink.Summary{{New: 3}, {}} {
		if got, err := run(t.Context(), "sample.log", store); got != want || err != nil {
			t.Errorf("got %+v, %v, want %+v", got, err, want)
		}
	}
}
