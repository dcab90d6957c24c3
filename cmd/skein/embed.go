package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/store"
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
			if reset {
				if err := a.resetVectors(ctx); err != nil {
					return err
				}
			}
			n, err := a.embed(ctx, a.collection)
			if err != nil {
				return err
			}
			memories, err := a.shelf().CatchUp(ctx)
			n += memories
			if err != nil {
				return err
			}
			return a.print(map[string]int{"embedded": n}, func(p *printer) { p.linef("%s embedded", count(n, "chunk")) })
		}),
	}
	cmd.Flags().BoolVar(&reset, "reset", false, "drop the collection's vectors first, to change the model")
	return cmd
}

func (a *app) resetVectors(ctx context.Context) error {
	e, err := a.embedder()(ctx)
	if err != nil {
		return err
	}
	return backlog.Reset(ctx, a.collection, e)
}

func (a *app) embedAfterWriting(ctx context.Context, collections ...store.Collection) error {
	if _, err := a.embed(ctx, collections...); err != nil {
		return fmt.Errorf("the mail is stored and found by keyword, but `skein embed` has yet to run: %w", err)
	}
	return nil
}

// embed drains the collections' backlogs. Empty ones need no model.
func (a *app) embed(ctx context.Context, collections ...store.Collection) (done int, _ error) {
	pending := 0
	for _, c := range collections {
		state, err := c.State(ctx)
		if err != nil {
			return 0, err
		}
		pending += state.Pending
	}
	if pending == 0 {
		return 0, nil
	}
	e, err := a.embedder()(ctx)
	if err != nil {
		return 0, err
	}
	refused := 0
	defer func() { noteRefused(refused) }()
	worker := backlog.Worker{Model: e, Member: a.join(ctx), OnRefused: func(chunks int) { refused += chunks }}
	defer worker.Member.Leave()
	worker.Member.UseModel(e.Model())
	bar := newCountProgress("Embedding", pending)
	defer bar.clear()
	for _, c := range collections {
		n, err := worker.Drain(ctx, c, func(n int) { bar.set(done + n) })
		done += n
		if err != nil {
			return done - refused, err
		}
	}
	return done - refused, nil
}

func noteRefused(chunks int) {
	if chunks > 0 {
		notef("The embedding server refused %s, which only words will find; `skein rejects` lists the messages.", count(chunks, "chunk"))
	}
}
