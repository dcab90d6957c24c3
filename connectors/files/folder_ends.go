package files

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/skein/skein/connectors"
)

// openEnds holds the [openEnd] of each file of a watched folder, by nameKey. They are
// stored after the folder's cursor, with endsMark between.
type openEnds map[uint64]openEnd

const endsMark = " "

// nameKey, unlike key, stays the same as the file grows.
func (f file) nameKey() uint64 {
	sum := sha256.Sum256([]byte(f.path))
	return binary.BigEndian.Uint64(sum[:])
}

// check returns the ends that the folder still needs, and the sightings of the
// mails that prove to have been cut short.
func (ends openEnds) check(ctx context.Context, s *folderStream) (kept openEnds, cut []connectors.Sighting) {
	kept = openEnds{}
	if len(ends) == 0 {
		return kept, nil
	}
	for _, f := range s.files {
		if end, ok := ends[f.nameKey()]; ok {
			kept[f.nameKey()] = end
			cut = append(cut, end.cutShort(ctx, f)...)
		}
	}
	for _, f := range s.large { // One may have outgrown the folder's cursor.
		cut = append(cut, ends[f.nameKey()].cutShort(ctx, f)...)
	}
	return kept, cut
}

func (ends openEnds) String() string {
	if len(ends) == 0 {
		return ""
	}
	var data []byte
	for _, key := range slices.Sorted(maps.Keys(ends)) {
		e := ends[key]
		for _, n := range []uint64{key, uint64(e.Size), uint64(e.Mark), uint64(e.Line), uint64(e.Sum)} {
			data = binary.AppendUvarint(data, n)
		}
	}
	return endsMark + base64.RawStdEncoding.EncodeToString(data)
}

// parseOpenEnds returns as many as it can read.
func parseOpenEnds(saved string) openEnds {
	data, _ := base64.RawStdEncoding.DecodeString(saved)
	for ends := (openEnds{}); ; {
		var n [5]uint64
		for i := range n {
			var width int
			n[i], width = binary.Uvarint(data)
			if width <= 0 {
				return ends
			}
			data = data[width:]
		}
		ends[n[0]] = openEnd{Size: int64(n[1]), Mark: uint32(n[2]), Line: int(n[3]), Sum: uint32(n[4])}
	}
}
