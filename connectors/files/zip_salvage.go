package files

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"math"
	"strings"
)

// A zipHeader comes before each member's name and data (APPNOTE.TXT, 4.3.7).
type zipHeader struct {
	_                 [6]byte
	Flags, Method     uint16
	_                 [8]byte
	PackedSize, _     uint32
	NameLen, ExtraLen uint16
}

const zipHeaderSize = 30

// salvageZip reads a zip from the front. One that was cut short has lost its
// directory, without which archive/zip reads nothing.
func (in *input) salvageZip(file io.Reader) iter.Seq[item] {
	return func(yield func(item) bool) {
		r := bufio.NewReaderSize(file, bufferSize)
		for in.meter.ctx.Err() == nil && skipTo(r, zipMemberMark) {
			name, content, ok := nextZipMember(r)
			if !ok {
				break
			}
			place, wanted := in.memberPlace(name)
			if wanted && !in.forward(in.unpacked(content, place, unknownSize, in.modified), yield) {
				return
			}
			if _, err := io.Copy(io.Discard, meteredReader{content, in.meter, &in.meter.unpacked}); err != nil {
				break
			}
		}
		yield(item{place: in.place, err: errCutShort})
	}
}

// skipTo passes over the sizes and checksum that may follow a member.
func skipTo(r *bufio.Reader, mark string) bool {
	const longestTrailer = 24
	ahead, _ := r.Peek(longestTrailer + len(mark)) // what there is
	i := bytes.Index(ahead, []byte(mark))
	if i < 0 {
		return false
	}
	_, err := r.Discard(i)
	return err == nil
}

// nextZipMember fails where it cannot tell how long the member is.
func nextZipMember(r *bufio.Reader) (name string, content io.Reader, ok bool) {
	const sizeFollows = 1 << 3
	var h zipHeader
	if binary.Read(r, binary.LittleEndian, &h) != nil || h.Flags&zipEncrypted != 0 {
		return "", nil, false
	}
	fields := make([]byte, int(h.NameLen)+int(h.ExtraLen))
	if _, err := io.ReadFull(r, fields); err != nil {
		return "", nil, false
	}
	name = string(fields[:h.NameLen])
	sizeIsStated := h.Flags&sizeFollows == 0 || h.PackedSize > 0 || strings.HasSuffix(name, "/")
	switch {
	case h.Method == zip.Deflate:
		return name, flate.NewReader(r), true // given a ByteReader, it reads no byte too many
	case h.Method == zip.Store && h.PackedSize != math.MaxUint32 && sizeIsStated:
		return name, exactReader{&io.LimitedReader{R: r, N: int64(h.PackedSize)}}, true
	}
	return "", nil, false
}

// An exactReader fails if its content ends before the limit.
type exactReader struct{ limited *io.LimitedReader }

func (r exactReader) Read(p []byte) (int, error) {
	n, err := r.limited.Read(p)
	if errors.Is(err, io.EOF) && r.limited.N > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
