package encoder

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
)

const (
	floatBytes     = 4
	maxHeaderBytes = 100_000_000 // the format's own limit
)

var errNotSafetensors = errors.New("cut short or not a safetensors file")

// A tensorFile is a safetensors file: the length of a JSON header, the header,
// and the data of the tensors that it lists.
type tensorFile struct {
	data    *io.SectionReader
	entries map[string]tensorEntry
}

type tensorEntry struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

func readTensorFile(file *os.File) (*tensorFile, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var length uint64
	if err := binary.Read(file, binary.LittleEndian, &length); err != nil {
		return nil, errNotSafetensors
	}
	if length > maxHeaderBytes || int64(length) > info.Size()-int64(binary.Size(length)) {
		return nil, errNotSafetensors
	}
	start := int64(binary.Size(length)) + int64(length)
	f := &tensorFile{data: io.NewSectionReader(file, start, info.Size()-start)}
	if json.NewDecoder(io.LimitReader(file, int64(length))).Decode(&f.entries) != nil {
		return nil, errNotSafetensors
	}
	return f, nil
}

// tensor finds a float32 tensor of the given shape, and reads none of it.
func (f *tensorFile) tensor(name string, shape ...int) (tensor, error) {
	entry, ok := f.entries[name]
	switch {
	case !ok:
		return tensor{}, fmt.Errorf("no tensor %s", name)
	case entry.Type != "F32":
		return tensor{}, unsupported("number type %q, only F32", entry.Type)
	case !slices.Equal(entry.Shape, shape):
		return tensor{}, fmt.Errorf("tensor %s is %v, but %s says %v", name, entry.Shape, ConfigFile, shape)
	}
	size := float64(floatBytes) // A float cannot overflow, whatever the shape.
	for _, n := range shape {
		size *= float64(n)
	}
	begin := entry.Offsets[0]
	end := entry.Offsets[1]
	if begin < 0 || end < begin || end > f.data.Size() || float64(end-begin) != size {
		return tensor{}, errNotSafetensors
	}
	return tensor{io.NewSectionReader(f.data, begin, end-begin)}, nil
}

// A tensor is a run of float32 values on disk.
type tensor struct{ data *io.SectionReader }

// read fills values from the tensor, starting at its value number offset. The
// bytes pass through *buf, which grows as needed.
func (t tensor) read(values []float32, offset int, buf *[]byte) error {
	*buf = resize(*buf, len(values)*floatBytes)
	raw := *buf
	if n, err := t.data.ReadAt(raw, int64(offset)*floatBytes); n < len(raw) {
		return err
	}
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw))
		raw = raw[floatBytes:]
	}
	return nil
}
