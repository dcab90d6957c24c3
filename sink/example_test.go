package sink_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/sink"
)

func ExampleSync() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "skein")
	if err != nil {
		log.Fatal(err)
	}
	store, err := graph.Open(ctx, filepath.Join(folder, "skein.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	defer store.Close()

	source := sink.Source{Name: "archive", Collection: "acme", Connector: &files.Connector{Paths: []string{"../examples/sample.mbox"}}}
	for range 2 {
		summary, err := sink.Sync(ctx, store, source)
		fmt.Printf("%+v %v\n", summary, err)
	}
	// Output:
	// {New:12 Updated:0 Unchanged:0 Rejected:0 Held:0 Forgotten:0 LeftOut:0 Memories:0 Policies:0} <nil>
	// {New:0 Updated:0 Unchanged:12 Rejected:0 Held:0 Forgotten:0 LeftOut:0 Memories:0 Policies:0} <nil>
}
