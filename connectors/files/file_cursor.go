package files

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"

	"github.com/skein/skein/connectors/internal/checkpoint"
)

// A fileCursor counts items and not bytes, so that it works alike in every format and
// inside archives. To resume, the file is split again, which is cheap, and only the
// items after the known ones are parsed.
type fileCursor struct {
	Reader   int `json:"reader"`
	Items    int `json:"items"`
	Messages int `json:"messages"`
	LeftOut  int `json:"left_out,omitempty"`
	// Selection says which mail was to be read.
	Selection string `json:"selection"`
	Digest    string `json:"digest"` // of the items
	// Stamp is the size and time of a file that was read to its end, with the options.
	Stamp string `json:"stamp,omitempty"`
	// End is the last mail of a watched file. It is not counted in Items or Digest,
	// or else the whole file would be read again whenever that mail grows.
	End openEnd `json:"end,omitzero"`
}

// parseFileCursor returns a cursor at the file's start if saved is from another reader or selection.
func parseFileCursor(saved, selection string) fileCursor {
	var c fileCursor
	if json.Unmarshal([]byte(saved), &c) != nil || c.Reader != readerVersion || c.Selection != selection {
		return fileCursor{End: c.End}
	}
	return c
}

func (c fileCursor) tally() tally { return tally{messages: c.Messages, leftOut: c.LeftOut} }

func (c fileCursor) String() string { return checkpoint.JSON(c) }

func isFileCursor(saved string) bool { return json.Unmarshal([]byte(saved), new(fileCursor)) == nil }

// A position is how far a file has been split.
type position struct {
	items     int
	digest    hash.Hash
	tally     tally
	selection string
	stamp     string
	retry     bool
	end       openEnd
	last      tally // of the mail at the end
}

func (p *position) advance(it item) {
	p.items++
	p.retry = p.retry || isSystemError(it.err)
	fmt.Fprintln(p.digest, it.place, it.line, it.partial, it.err, len(it.raw))
	p.digest.Write(it.raw)
}

// finish takes the last item of a watched file, without counting it.
func (p *position) finish(it item, out *batcher) {
	if it.deferred {
		p.retry = true
		return
	}
	p.end = *it.end
	out.add(it, &p.last)
}

func (p *position) sum() string { return hex.EncodeToString(p.digest.Sum(nil)) }

func (p *position) cursor() string {
	c := fileCursor{
		Reader: readerVersion, Selection: p.selection,
		Items: p.items, Messages: p.tally.messages, LeftOut: p.tally.leftOut, Digest: p.sum(), End: p.end,
	}
	if p.last.rejected { // The mail may yet be completed, and only a restart removes its reject.
		c.Items = 0
		c.Messages = 0
		c.LeftOut = 0
	}
	if !p.retry {
		c.Stamp = p.stamp
	}
	return c.String()
}
