package provider_test

import (
	"context"
	"errors"
	"testing"

	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/provider"
)

func TestOnlyTheDefaultModelBringsASecondOne(t *testing.T) {
	for _, tc := range []struct {
		options   provider.Options
		want      string
		isAnother bool
	}{
		{provider.Options{}, "sentence-transformers/all-mpnet-base-v2", true},
		{provider.Options{Model: "/srv/minilm"}, "/srv/minilm", false},
		{provider.Options{URL: "http://localhost/v1"}, "sentence-transformers/all-MiniLM-L6-v2", false},
		{provider.Options{ThreadModel: "sentence-transformers/all-MiniLM-L6-v2"}, "sentence-transformers/all-MiniLM-L6-v2", false},
		{provider.Options{Model: "/srv/minilm", ThreadModel: "/srv/mpnet"}, "/srv/mpnet", true},
	} {
		if got, isAnother := tc.options.ForThreads(); got.Model != tc.want || isAnother != tc.isAnother {
			t.Errorf("%+v gives %s, %v", tc.options, got.Model, isAnother)
		}
	}
}

func TestOnlyACallerWhoRequiresAModelWaitsForItsDownload(t *testing.T) {
	opened := errors.New("opened")
	open := provider.OnlyIfCached(provider.Options{Model: "nobody/absent"},
		func(context.Context) (embedder.Embedder, error) { return nil, opened })
	if _, err := open(t.Context()); !errors.Is(err, embedder.ErrNotDownloaded) {
		t.Errorf("a search gets %v", err)
	}
	if _, err := open(embedder.Required(t.Context())); !errors.Is(err, opened) {
		t.Errorf("the backlog gets %v", err)
	}
}
