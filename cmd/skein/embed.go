package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) embedCommand() *cobra.Command {
	var reset bool
	cmd := &cobra.Command{
		Use:   "embed",
		Short: "Make the vectors that search by meaning still lacks",
		Long: `Embed works off the backlog of chunks that have no vector, each thread's opening
message first. It is safe to interrupt, and imports and searches go on beside it.
Daemons and other commands that embed share the backlog with it.`,
		Example: `  skein embed
  SKEIN_EMBEDDING_MODEL=sentence-transformers/all-MiniLM-L12-v2 skein embed --reset`,
		Args: noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			bar := newProgress("Embedding")
			embedded, err := a.operator.Embed(ctx, reset, bar.count)
			bar.clear()
			noteRefused(embedded.Refused)
			if err != nil {
				return err
			}
			return a.print(embedded, func(p *printer) { p.linef("%s embedded", count(embedded.Chunks, "chunk")) })
		}),
	}
	cmd.Flags().BoolVar(&reset, "reset", false, "drop the collection's vectors first, to change the model")
	return cmd
}

// embedAfterWriting makes the vectors of the named collections, for a command that has written to them.
func (a *app) embedAfterWriting(ctx context.Context, collections ...string) error {
	bar := newProgress("Embedding")
	embedded, err := a.operator.EmbedBacklogs(ctx, collections, bar.count)
	bar.clear()
	noteRefused(embedded.Refused)
	if err != nil {
		return fmt.Errorf("what was written is stored and found by keyword, but `skein embed` has yet to run: %w", err)
	}
	return nil
}

func noteRefused(chunks int) {
	if chunks > 0 {
		notef("The embedding server refused %s, which only words will find; `skein rejects` lists them.", count(chunks, "chunk"))
	}
}
