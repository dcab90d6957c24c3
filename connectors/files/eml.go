package files

import (
	"bytes"
	"iter"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/sniff"
)

func isEml(head []byte) bool { return sniff.StartsWithHeader(bytes.TrimLeft(head, whitespace)) }

func splitEml(in *input) iter.Seq[item] {
	selected := in.settings.selectionAt(in.place)
	return in.whole(func(raw []byte) (connectors.Message, error) {
		return selected.read(bytes.TrimLeft(raw, whitespace), time.Time{}, "")
	})
}
