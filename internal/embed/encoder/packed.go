package encoder

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
)

// A packed file caches a model's dense layers as the kernels read them: the weights and the columns
// of each layer in turn, and then a checksum. It is the same on every platform. If it is missing,
// damaged or of another version, the weights are packed again.

// packedVersion must rise with any change to how weights are rounded or laid out.
const packedVersion = 1

func packedChecksum(data []byte) uint32 {
	return crc32.Update(packedVersion, crc32.IEEETable, data)
}

func packedSize(layers []*dense) int {
	size := crc32.Size
	for _, d := range layers {
		size += d.inputs*d.outputs() + binary.Size(d.columns)
	}
	return size
}

// readPacked fills the layers, whose shapes must be set, and reports whether it could.
func readPacked(path string, layers []*dense) bool {
	data, err := os.ReadFile(path)
	if err != nil || len(data) != packedSize(layers) {
		return false
	}
	end := len(data) - crc32.Size
	if binary.LittleEndian.Uint32(data[end:]) != packedChecksum(data[:end]) {
		return false
	}
	for _, d := range layers {
		d.weights = data[:d.inputs*d.outputs()]
		n, err := binary.Decode(data[len(d.weights):], binary.LittleEndian, d.columns)
		if err != nil {
			return false
		}
		data = data[len(d.weights)+n:]
	}
	return true
}

// writePacked replaces the file atomically. It does not sync, since the checksum detects a torn file.
func writePacked(path string, layers []*dense) (err error) {
	data := make([]byte, 0, packedSize(layers))
	for _, d := range layers {
		data = append(data, d.weights...)
		data, err = binary.Append(data, binary.LittleEndian, d.columns)
		if err != nil {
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
	// One user may fill the cache for others, so the file is readable by all, as the model is.
	if err := cmp.Or(err, file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
