package encoder

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
)

// A packed file keeps a model's dense maps as the kernels read them: the weights
// and the columns of each in turn, and then a checksum. It is the same on every
// platform. A file that is missing, damaged or of another version costs only time.

// packedVersion must rise with any change to how weights are rounded or laid out.
const packedVersion = 1

func packedChecksum(data []byte) uint32 {
	return crc32.Update(packedVersion, crc32.IEEETable, data)
}

func packedSize(maps []*dense) int {
	size := crc32.Size
	for _, d := range maps {
		size += d.inputs*d.outputs() + binary.Size(d.columns)
	}
	return size
}

// readPacked fills maps, which have their shapes, and reports whether it could.
func readPacked(path string, maps []*dense) bool {
	data, err := os.ReadFile(path)
	if err != nil || len(data) != packedSize(maps) {
		return false
	}
	end := len(data) - crc32.Size
	if binary.LittleEndian.Uint32(data[end:]) != packedChecksum(data[:end]) {
		return false
	}
	for _, d := range maps {
		d.weights = data[:d.inputs*d.outputs()]
		n, err := binary.Decode(data[len(d.weights):], binary.LittleEndian, d.columns)
		if err != nil {
			return false
		}
		data = data[len(d.weights)+n:]
	}
	return true
}

// writePacked replaces the file at once. The checksum makes up for not syncing it.
func writePacked(path string, maps []*dense) (err error) {
	data := make([]byte, 0, packedSize(maps))
	for _, d := range maps {
		if data, err = binary.Append(append(data, d.weights...), binary.LittleEndian, d.columns); err != nil {
			return err
		}
	}
	data = binary.LittleEndian.AppendUint32(data, packedChecksum(data))

	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	// Like the model, it may be cached by one user for others to read.
	if err := cmp.Or(err, file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
