// Logbook is an example of a program that runs a connector without the skein command. It
// syncs a logbook into a store:
//
//	go run . sample.log logbook.db
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/logbook/logbook"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/sink"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: logbook FILE STORE")
	}
	summary, err := run(context.Background(), os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d new, %d rejected\n", summary.New, summary.Rejected)
}

func run(ctx context.Context, path, location string) (sink.Summary, error) {
	store, err := graph.Open(ctx, location)
	if err != nil {
		return sink.Summary{}, err
	}
	defer store.Close()
	return sink.Sync(ctx, store, sink.Source{
		Name:       "logbook",
		Collection: "default",
		Connector:  logbook.Connector{Path: path},
	})
}
