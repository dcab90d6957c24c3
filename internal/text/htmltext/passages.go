package htmltext

import (
	"bytes"
	"hash/maphash"
	"slices"
)

// passages sorts the pieces of text between tags into shown and hidden ones.
type passages struct {
	// shown has a hash of each shown piece.
	shown  []uint64
	hidden [][]byte
	// apart is true if the next hidden piece needs a space before it.
	apart bool
}

var seed = maphash.MakeSeed()

func hashOf(passage []byte) uint64 { return maphash.Bytes(seed, bytes.TrimSpace(passage)) }

func (p *passages) add(text []byte, hidden bool) {
	if !hidden {
		p.shown = append(p.shown, hashOf(text))
		p.apart = true
		return
	}
	var passage []byte
	if p.apart {
		passage = []byte{' '}
	}
	p.hidden = append(p.hidden, append(passage, text...))
	p.apart = false
}

func (p *passages) separate() { p.apart = true }

// hiddenText joins the hidden pieces. It leaves out those that are also shown somewhere, as
// they are in a mail with a second layout for phones.
func (p *passages) hiddenText() string {
	if len(p.hidden) == 0 {
		return ""
	}
	slices.Sort(p.shown)
	var w writer
	for _, passage := range p.hidden {
		if _, isShown := slices.BinarySearch(p.shown, hashOf(passage)); isShown {
			w.space = true
		} else {
			w.write(passage)
		}
	}
	return string(w.text)
}
