package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/service"
)

func (a *app) converseCommand() *cobra.Command {
	var (
		in      service.Turns
		noEmbed bool
	)
	store := a.withCollection(func(ctx context.Context, _ []string) error {
		receipt, err := a.operator.StoreTurns(ctx, "", in)
		if err != nil {
			return err
		}
		if err := a.print(receipt, func(p *printer) { p.turnsReceipt(receipt) }); err != nil || noEmbed {
			return err
		}
		return a.embedAfterWriting(ctx, a.operator.Collection())
	})
	cmd := &cobra.Command{
		Use:   "converse FILE",
		Short: "Store the turns of an agent's conversation",
		Long: `Converse adds turns to a session. FILE has them oldest first, as a JSON array or as JSON
Lines, each with "role" and "content", and perhaps a "date". "-" is standard input.

Give the new turns or the whole history: those that the session has are not stored again.`,
		Example: `  skein converse chat.json --user alice --session trip
  echo '{"role": "user", "content": "I am vegetarian."}' | skein converse - --user alice`,
		Args: needs(1, 1, `one file of turns, or "-"`),
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			in.Turns, err = readTurns(cmd.Context(), paths[0]) // First, so that a mistyped name makes no store.
			if err != nil {
				return err
			}
			return store(cmd, nil)
		},
	}
	userFlag(cmd.Flags(), &in.User, "the `user` whose conversation it is (default: it is shared)")
	cmd.Flags().StringVar(&in.Session, "session", "", "the conversation's `name` among the user's (default: today's date in UTC)")
	cmd.Flags().BoolVar(&noEmbed, "no-embed", false, "leave the vectors for a later \"skein embed\"")
	return cmd
}

func readTurns(ctx context.Context, path string) ([]service.Turn, error) {
	content, err := readInput(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a file of turns, or \"-\" for standard input", err)
	}
	content = bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\ufeff")))
	if bytes.HasPrefix(content, []byte("[")) {
		return parseTurnArray(content)
	}
	var turns []service.Turn
	for decoder := newTurnDecoder(content); decoder.InputOffset() < int64(len(content)); {
		var turn service.Turn
		if err := decoder.Decode(&turn); err != nil {
			return nil, errBadTurn(len(turns)+1, err)
		}
		turns = append(turns, turn)
	}
	return turns, nil
}

func readInput(ctx context.Context, path string) ([]byte, error) {
	if path != "-" {
		return os.ReadFile(path)
	}
	stop := exitOnInterrupt(ctx)
	defer stop()
	return io.ReadAll(os.Stdin)
}

func parseTurnArray(content []byte) ([]service.Turn, error) {
	var objects []json.RawMessage
	if err := json.Unmarshal(content, &objects); err != nil {
		return nil, fmt.Errorf("the file is not one JSON array (%w); write the turns in one array, or one on each line", err)
	}
	turns := make([]service.Turn, len(objects))
	for i, object := range objects {
		if err := newTurnDecoder(object).Decode(&turns[i]); err != nil {
			return nil, errBadTurn(i+1, err)
		}
	}
	return turns, nil
}

func newTurnDecoder(content []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	return decoder
}

func errBadTurn(number int, cause error) error {
	const example = `{"role": "user", "content": "Hello.", "date": "2026-03-31T09:00:00Z"}`
	return fmt.Errorf("turn %d cannot be read (%w); write it as %s, with or without the date", number, cause, example)
}

func (p *printer) turnsReceipt(r *service.TurnsReceipt) {
	p.linef("Session %s: %s.", r.Session, r.Describe())
	if r.HasThread() {
		p.linef("`skein thread %s` prints it.", r.ThreadID.String())
	}
}
