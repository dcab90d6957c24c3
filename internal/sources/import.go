package sources

import (
	"context"

	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/sink"
)

// ImportOptions say what [Import] reads, and where it goes.
type ImportOptions struct {
	// Source is recorded as where the messages came from.
	Source     string
	Collection string
	Files      files.Connector
}

// Import reads files once. Unlike a source, it takes no lease and leaves no run in the journal.
// Since the operator chose the files, it also accepts the lines of a Skein export.
// The summary covers what was committed, also after an error.
func Import(ctx context.Context, into *graph.Store, o ImportOptions) (Summary, error) {
	summary, err := sink.Sync(ctx, into, sink.Source{Name: o.Source, Collection: o.Collection, Connector: &o.Files, Restore: true})
	return Summary(summary), err
}
