package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/service"
)

// rememberFile is `skein remember --file`. It opens the file first, so that a mistyped name makes no store.
func (a *app) rememberFile(cmd *cobra.Command, path string, noEmbed bool) error {
	file := os.Stdin
	if path == "-" {
		stop := exitOnInterrupt(cmd.Context())
		defer stop()
	} else {
		opened, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("%w; name a JSON Lines file with --file, or \"-\" for standard input", err)
		}
		defer opened.Close()
		file = opened
	}
	run := a.withCollection(func(ctx context.Context, _ []string) error {
		counts, err := a.rememberLines(ctx, file)
		if err != nil {
			return err
		}
		if !noEmbed {
			if err := a.embedAfterWriting(ctx, a.operator.Collection()); err != nil {
				return err
			}
		}
		if counts.refused > 0 {
			return errRefusedLines
		}
		return nil
	})
	return run(cmd, nil)
}

// rememberLines names each refused line and then prints the counts, also after an error.
// With --json, it prints each line's result instead.
func (a *app) rememberLines(ctx context.Context, file *os.File) (lineCounts, error) {
	var counts lineCounts
	bar := newProgress("Remembering")
	restoreGC := relaxGC()
	err := a.operator.RememberLines(ctx, file, func(result service.LineResult) error {
		counts.add(result)
		if a.json {
			return a.print(result, nil)
		}
		if result.Error != "" {
			bar.clear()
			notef("line %d: %s", result.Line, result.Error)
		}
		bar.set(result.Line)
		return nil
	})
	restoreGC()
	bar.clear()
	if a.json || err != nil && counts == (lineCounts{}) {
		return counts, err
	}
	printErr := a.print(nil, func(p *printer) { p.linef("%s", counts.String()) })
	return counts, cmp.Or(err, printErr)
}

// lineCounts says what became of the lines of a file. held counts some of added and repeated again.
type lineCounts struct{ added, repeated, refused, held int }

func (c *lineCounts) add(result service.LineResult) {
	switch {
	case result.Error != "":
		c.refused++
		return
	case result.Memory.Repeat:
		c.repeated++
	default:
		c.added++
	}
	if result.Memory.Status == memory.Held || result.Memory.Status == memory.InReview {
		c.held++
	}
}

func (c *lineCounts) String() string {
	text := fmt.Sprintf("%d new, %d known already, %d refused", c.added, c.repeated, c.refused)
	if c.held > 0 {
		text += fmt.Sprintf("; %d held for `skein review`", c.held)
	}
	return text
}
