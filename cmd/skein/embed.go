package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/service"
)

func (a *app) embedCommand() *cobra.Command {
	var reset bool
	cmd := &cobra.Command{
		Use:   "embed",
		Short: "Make the vectors that search by meaning still lacks",
		Long: `Embed works off the backlog of chunks that have no vector, each thread's opening
message first, and then makes one vector for each mail thread with a stronger model.
It is safe to interrupt, and imports and searches go on beside it.
Daemons and other commands that embed share the backlog with it.`,
		Example: `  skein embed
  SKEIN_EMBEDDING_MODEL=sentence-transformers/all-MiniLM-L12-v2 skein embed --reset`,
		Args: noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			if err := a.catchUpFindings(ctx, a.operator.Collection()); err != nil {
				return err
			}
			embedded, err := showEmbedding(func(progress service.EmbedProgress) (service.Embedded, error) {
				return a.operator.Embed(ctx, reset, progress)
			})
			if err != nil {
				return err
			}
			return a.print(embedded, func(p *printer) {
				p.linef("%s embedded", count(embedded.Chunks, "chunk"))
				if embedded.Threads > 0 {
					p.linef("%s embedded", count(embedded.Threads, "thread"))
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&reset, "reset", false, "drop the collection's vectors first, to change the model")
	return cmd
}

// embedAfterWriting finds the tasks and entities of the named collections and makes their vectors,
// for a command that has written to them.
func (a *app) embedAfterWriting(ctx context.Context, collections ...string) error {
	if err := a.catchUpFindings(ctx, collections...); err != nil {
		return fmt.Errorf("what was written is stored and found by keyword, but `skein embed` has yet to run: %w", err)
	}
	_, err := showEmbedding(func(progress service.EmbedProgress) (service.Embedded, error) {
		return a.operator.EmbedBacklogs(ctx, collections, progress)
	})
	if err != nil {
		return fmt.Errorf("what was written is stored and found by keyword, but `skein embed` has yet to run: %w", err)
	}
	return nil
}

// showEmbedding runs a pass with progress bars, and says what it had to leave out.
func showEmbedding(embed func(service.EmbedProgress) (service.Embedded, error)) (service.Embedded, error) {
	chunks := newProgress("Embedding")
	threads := newProgress("Embedding threads (search works meanwhile)")
	embedded, err := embed(service.EmbedProgress{Chunks: chunks.count, Threads: threads.count})
	chunks.clear()
	threads.clear()
	if embedded.Refused > 0 {
		notef("The embedding server refused %s, which only words will find; `skein rejects` lists them.", count(embedded.Refused, "chunk"))
	}
	if embedded.ThreadFault != nil {
		notef("Search works, but does without the vectors of threads until `skein embed` gets past this: %v", embedded.ThreadFault)
	}
	return embedded, err
}
