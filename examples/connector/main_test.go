package main

import (
	"path/filepath"
	"testing"

	"github.com/skein/skein/sink"
)

func TestSyncsIntoAStoreOnce(t *testing.T) {
	store := filepath.Join(t.TempDir(), "logbook.db")
	for _, want := range []sink.Summary{{New: 3}, {}} {
		if got, err := run(t.Context(), "sample.log", store); got != want || err != nil {
			t.Errorf("got %+v, %v, want %+v", got, err, want)
		}
	}
}
