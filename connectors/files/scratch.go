package files

import (
	"errors"
	"fmt"
	"os"
)

var errScratch = errors.New("temporary file")

// A scratchFile holds what is too large for memory. Its write errors wrap errScratch,
// so that they are not blamed on the input.
type scratchFile struct {
	file *os.File
	size int64
	gone bool
}

func newScratchFile() (*scratchFile, error) {
	file, err := os.CreateTemp("", "skein-*")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errScratch, err)
	}
	// The file is removed at once if the system allows that, so that a killed process leaves no mail behind.
	return &scratchFile{file: file, gone: os.Remove(file.Name()) == nil}, nil
}

func (s *scratchFile) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	s.size += int64(n)
	if err != nil {
		err = fmt.Errorf("%w: %w", errScratch, err)
	}
	return n, err
}

func (s *scratchFile) ReadAt(p []byte, offset int64) (int, error) { return s.file.ReadAt(p, offset) }

func (s *scratchFile) Close() {
	s.file.Close()
	if !s.gone {
		os.Remove(s.file.Name())
	}
}
