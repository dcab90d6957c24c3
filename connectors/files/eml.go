package files

import (
	"bytes"
	"iter"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/sniff"
	"github.com/skein/skein/connectors/mail"
)

func isEml(head []byte) bool { return sniff.StartsWithHeader(bytes.TrimLeft(head, whitespace)) }

func splitEml(in *input) iter.Seq[item] {
	return in.whole(func(raw []byte) (connectors.Message, error) {
		return mail.Read(bytes.TrimLeft(raw, whitespace), time.Time{})
	})
}
