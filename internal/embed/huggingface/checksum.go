package huggingface

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Checksum returns the SHA-256 of a file, in hex. It remembers the answer in the
// user's cache, and reads the file again only when its size or time changes.
func Checksum(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}

	key := sha256.Sum256(fmt.Appendf(nil, "%q %d %d", path, info.Size(), info.ModTime().UnixNano()))
	memo, err := CachePath("checksums", hex.EncodeToString(key[:]))
	if err != nil {
		return hash(file)
	}
	if sum, _ := os.ReadFile(memo); len(sum) == hex.EncodedLen(sha256.Size) {
		return string(sum), nil
	}
	sum, err := hash(file)
	if err == nil && os.MkdirAll(filepath.Dir(memo), 0o755) == nil {
		_ = os.WriteFile(memo, []byte(sum), 0o644) // a lost or partial memo costs only time
	}
	return sum, err
}

func hash(r io.Reader) (string, error) {
	sum := sha256.New()
	if _, err := io.Copy(sum, r); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
