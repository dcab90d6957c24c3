package htmltext

import (
	"bytes"
	"hash/maphash"
	"slices"
)

// passages sorts the stretches of text between tags into shown and hidden ones.
type passages struct {
	shown  []uint64 // hashes
	hidden [][]byte
	apart  bool // something stands between the last hidden one and the next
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

// hiddenText leaves out what is also shown, as where a page has a second layout for phones.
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
