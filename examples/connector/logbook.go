package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/skein/skein/connectors"
)

// A Logbook is a file that only grows, with an entry on each line:
//
//	2026-01-05T09:04:00Z | ada | The pump in hall 2 leaks.
type Logbook struct {
	Path string
	// BatchSize is how many lines make a batch. Zero means 500.
	BatchSize int
}

// Sync emits the lines after the cursor, which counts the lines that are committed.
func (l Logbook) Sync(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
	stream := connectors.Stream{Name: filepath.Base(l.Path)}
	saved, err := cursor(ctx, stream)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(l.Path)
	if err != nil {
		return connectors.Permanent(err)
	}
	lines := strings.Split(strings.ToValidUTF8(string(content), "\uFFFD"), "\n")
	lines = lines[:len(lines)-1] // A line without its end may still be growing.

	done, _ := strconv.Atoi(saved) // No cursor reads as 0.
	for done < len(lines) && ctx.Err() == nil {
		end := min(done+cmp.Or(l.BatchSize, 500), len(lines))
		batch := connectors.Batch{Stream: stream, Cursor: strconv.Itoa(end)}
		for ; done < end; done++ {
			addEntry(&batch, done+1, strings.TrimSpace(lines[done]))
		}
		if err := emit(ctx, batch); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// addEntry adds a line to the batch, as a message or else as a reject.
func addEntry(batch *connectors.Batch, number int, line string) {
	if line == "" {
		return
	}
	book := batch.Stream.Name
	place := fmt.Sprintf("%s:%d", book, number)
	stamp, rest, _ := strings.Cut(line, " | ")
	author, text, whole := strings.Cut(rest, " | ")
	date, err := time.Parse(time.RFC3339, stamp)
	if err != nil || !whole {
		batch.Rejects = append(batch.Rejects, connectors.Reject{Place: place, Cause: "not an entry; write TIME | AUTHOR | TEXT"})
		return
	}
	batch.Messages = append(batch.Messages, connectors.Message{
		Kind:         connectors.Chat,
		ID:           "logbook:" + place,
		Editable:     true,
		Date:         date,
		From:         connectors.Address{Address: "logbook:" + author, Name: author},
		Text:         text,
		Conversation: book,
		Sighting:     connectors.Sighting{Place: book, ProviderID: strconv.Itoa(number)},
	})
}
