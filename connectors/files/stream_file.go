package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"

	"github.com/skein/skein/connectors"
)

// A fileStream is a file with a cursor of its own.
type fileStream struct{ file }

// A fileCursor counts items and not bytes, so that it works alike in every
// format and inside archives. To resume is to split the file again, which is
// cheap, and to parse only what follows the items that are known.
type fileCursor struct {
	Reader   int    `json:"reader"`
	Items    int    `json:"items"`
	Messages int    `json:"messages"`
	Digest   string `json:"digest"` // of the items
	// Stamp is the size and time of a file that was read to its end, with the options.
	Stamp string `json:"stamp,omitempty"`
	// End is the last mail of a watched file. It is not among the items, so that
	// its growth does not have them all read again.
	End openEnd `json:"end,omitzero"`
}

func parseFileCursor(saved string) fileCursor {
	var c fileCursor
	if json.Unmarshal([]byte(saved), &c) != nil || c.Reader != readerVersion {
		return fileCursor{End: c.End}
	}
	return c
}

func (c fileCursor) String() string {
	text, _ := json.Marshal(c) // numbers and strings cannot fail
	return string(text)
}

var errRewritten = errors.New("file does not begin as it did")

func (s fileStream) stamp() string {
	return fmt.Sprintf("%d@%d %s", s.size, s.modified, s.settings.key)
}

func (s fileStream) sync(ctx context.Context, out *batcher) error {
	stream := connectors.Stream{Name: printable(s.path)}
	saved, err := out.saved(ctx, stream)
	if err != nil {
		return err
	}
	defer func() { out.done += s.size }()

	from := parseFileCursor(saved)
	out.batch = connectors.Batch{Stream: stream, Restart: from.Items == 0, Skipped: from.Messages}
	if from.Stamp == s.stamp() {
		out.batch.Restart = false
		return out.flush(ctx, func() string { return saved }, s.size)
	}
	if err := out.withdraw(ctx, stream, saved, from.End.cutShort(ctx, s.file)); err != nil {
		return err
	}
	if err := s.read(ctx, out, from); !errors.Is(err, errRewritten) {
		return err
	}
	out.batch = connectors.Batch{Stream: stream, Restart: true}
	return s.read(ctx, out, fileCursor{End: from.End})
}

// read emits the items that follow from. If those before it have changed, it
// emits nothing and returns errRewritten.
func (s fileStream) read(ctx context.Context, out *batcher, from fileCursor) error {
	meter := s.newMeter(ctx)
	at := position{digest: sha256.New(), tally: tally{messages: from.Messages}, end: from.End}
	for it := range s.follow(meter, from.End) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if it.held || it.end != nil {
			if at.items >= from.Items {
				at.finish(it, out)
			}
			break
		}
		at.pass(it)
		if at.items == from.Items && at.sum() != from.Digest {
			return errRewritten
		}
		if at.items <= from.Items {
			continue
		}
		if out.add(it, &at.tally); out.full() {
			if err := cmp.Or(out.flush(ctx, at.cursor, meter.offset()), out.turn.err()); err != nil {
				return err
			}
		}
	}
	if at.items < from.Items {
		return errRewritten
	}
	at.stamp = s.stamp()
	return out.flush(ctx, at.cursor, s.size)
}

// A position is how far a file has been split.
type position struct {
	items  int
	digest hash.Hash
	tally  tally
	stamp  string
	retry  bool
	end    openEnd
	last   tally // of the mail at the end
}

func (p *position) pass(it item) {
	p.items++
	p.retry = p.retry || isSystemError(it.err)
	fmt.Fprintln(p.digest, it.place, it.line, it.partial, it.err, len(it.raw))
	p.digest.Write(it.raw)
}

// finish takes the last item of a watched file, without counting it.
func (p *position) finish(it item, out *batcher) {
	if it.held {
		p.retry = true
		return
	}
	p.end = *it.end
	out.add(it, &p.last)
}

func (p *position) sum() string { return hex.EncodeToString(p.digest.Sum(nil)) }

func (p *position) cursor() string {
	c := fileCursor{Reader: readerVersion, Items: p.items, Messages: p.tally.messages, Digest: p.sum(), End: p.end}
	if p.last.rejected { // Only a restart can take the reject back.
		c.Items, c.Messages = 0, 0
	}
	if !p.retry {
		c.Stamp = p.stamp
	}
	return c.String()
}
