package store

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/skein/skein/internal/base/model"
)

// The codecs fail only on bad options, and these are constant.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil,
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithLowerEncoderMem(true), zstd.WithWindowSize(1<<20))
		return e
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil)
		return d
	})
)

// The first byte of a packed text says what precedes the compressed rest.
const (
	afterNothing = iota
	afterOwnText
)

// PackText returns b.Text in the form in which both back ends keep it, beside
// the plain OwnText. Most of it is quoted history, which compresses well and is
// seldom read.
func PackText(b model.Body) []byte {
	rest, found := strings.CutPrefix(b.Text, b.OwnText)
	packed := []byte{afterNothing}
	if found {
		packed[0] = afterOwnText
	}
	if rest == "" {
		return packed
	}
	return packer().EncodeAll([]byte(rest), packed)
}

// PackFile returns a file's text in the form in which both back ends keep it.
func PackFile(f model.File) []byte { return PackText(model.Body{Text: f.Text}) }

// Attach unpacks the text of a file, once, and gives it to the messages that have it.
func Attach(digest string, packed []byte, messages []*model.Message) error {
	file, err := UnpackText("", packed)
	if err != nil {
		return fmt.Errorf("read file %s: %w", digest, err)
	}
	for _, m := range messages {
		if m.Attached == nil {
			m.Attached = map[string]string{}
		}
		m.Attached[digest] = file.Text
	}
	return nil
}

// UnpackText undoes [PackText].
func UnpackText(ownText string, packed []byte) (model.Body, error) {
	if len(packed) == 0 {
		return model.Body{}, errors.New("unpack text: it is missing")
	}
	var text []byte
	if packed[0] == afterOwnText {
		text = []byte(ownText)
	}
	text, err := unpacker().DecodeAll(packed[1:], text)
	if err != nil {
		return model.Body{}, fmt.Errorf("unpack text: %w", err)
	}
	return model.Body{Text: string(text), OwnText: ownText}, nil
}
