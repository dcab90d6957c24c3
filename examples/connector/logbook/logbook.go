// Package logbook is an example of a connector.
package logbook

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

// A Connector reads a file that only grows, with an entry on each line:
//
//	2026-01-05T09:04:00Z | ada | The pump in hall 2 leaks.
type Connector struct {
	Path string
	// BatchSize is how many lines make a batch. Zero means 500.
	BatchSize int
}

// Sync emits the lines after the cursor, which counts the lines that are committed.
func (c Connector) Sync(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
	stream := connectors.Stream{Name: filepath.Base(c.Path)}
	saved, err := cursor(ctx, stream)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(c.Path)
	if err != nil {
		return connectors.Permanent(err)
	}
	lines := strings.Split(strings.ToValidUTF8(string(content), "\uFFFD"), "\n")
	lines = lines[:len(lines)-1] // A line without its end may still be growing.

	done, _ := strconv.Atoi(saved) // No cursor reads as 0.
	for done < len(lines) && ctx.Err() == nil {
		end := min(done+cmp.Or(c.BatchSize, 500), len(lines))
		batch := connectors.Batch{Stream: stream, Cursor: strconv.Itoa(end)}
		for i := done; i < end; i++ {
			addEntry(&batch, i+1, strings.TrimSpace(lines[i]))
		}
		if err := emit(ctx, batch); err != nil {
			return err
		}
		done = end
	}
	return ctx.Err()
}

// Probe is what `skein doctor` calls. It is optional.
func (c Connector) Probe(context.Context) (found string, warnings []string, err error) {
	info, err := os.Stat(c.Path)
	if err != nil {
		return "", nil, fmt.Errorf("%w; check the path", err)
	}
	return fmt.Sprintf("bytes: %d", info.Size()), nil, nil
}

// addEntry adds a line to the batch, as a message or else as a reject.
func addEntry(batch *connectors.Batch, number int, line string) {
	if line == "" {
		return
	}
	file := batch.Stream.Name
	place := fmt.Sprintf("%s:%d", file, number)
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
		Conversation: file,
		Sighting:     connectors.Sighting{Place: file, ProviderID: strconv.Itoa(number)},
	})
}
