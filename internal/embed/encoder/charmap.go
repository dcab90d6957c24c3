package encoder

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/rivo/uniseg"
)

// maxClusterBytes is the longest grapheme cluster that Hugging Face maps as a whole.
const maxClusterBytes = 5

// A charMap is SentencePiece's compiled normalisation, which is close to NFKC.
type charMap struct {
	// trie is a double array in the form of the darts-clone library. Its values are
	// offsets into replacements, each of which ends with a zero byte.
	trie         []trieUnit
	replacements []byte
}

// A trieUnit is one cell of the double array. Its methods read darts-clone's bit fields.
type trieUnit uint32

func (u trieUnit) label() uint32  { return uint32(u) & (1<<31 | 0xFF) }
func (u trieUnit) offset() uint32 { return uint32(u) >> 10 << (u & (1 << 9) >> 6) }
func (u trieUnit) endsKey() bool  { return u&(1<<8) != 0 }
func (u trieUnit) value() uint32  { return uint32(u) &^ (1 << 31) }

// parseCharMap reads the trie's size in bytes, the trie, and the replacements.
func parseCharMap(data []byte) (charMap, error) {
	const unitBytes = 4
	if len(data) < unitBytes || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-unitBytes) {
		return charMap{}, errors.New("the character map is cut short")
	}
	size := binary.LittleEndian.Uint32(data)
	data = data[unitBytes:]
	m := charMap{trie: make([]trieUnit, size/unitBytes), replacements: data[size:]}
	if _, err := binary.Decode(data, binary.LittleEndian, m.trie); err != nil {
		return charMap{}, err
	}
	return m, nil
}

func (m *charMap) normalize(text string) []byte {
	out := make([]byte, 0, len(text))
	for state := -1; text != ""; {
		var cluster string
		cluster, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		if replacement, ok := m.find(cluster); ok && len(cluster) <= maxClusterBytes {
			out = append(out, replacement...)
			continue
		}
		for _, r := range cluster {
			if replacement, ok := m.find(string(r)); ok {
				out = append(out, replacement...)
			} else {
				out = append(out, string(r)...)
			}
		}
	}
	return out
}

// find returns the replacement for the shortest prefix of s that has one.
func (m *charMap) find(s string) (replacement []byte, ok bool) {
	at := m.unit(0).offset()
	for i := 0; i < len(s) && s[i] != 0; i++ {
		at ^= uint32(s[i])
		unit := m.unit(at)
		if unit.label() != uint32(s[i]) {
			break
		}
		at ^= unit.offset()
		if unit.endsKey() {
			start := min(int(m.unit(at).value()), len(m.replacements))
			replacement, _, ok = bytes.Cut(m.replacements[start:], []byte{0})
			break
		}
	}
	return replacement, ok
}

// unit returns the cell at an index. Only a damaged trie leads outside itself, and that matches nothing.
func (m *charMap) unit(at uint32) trieUnit {
	if at >= uint32(len(m.trie)) {
		return 0
	}
	return m.trie[at]
}
