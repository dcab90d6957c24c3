package slackjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skein/skein/connectors"
)

// maxFileBytes bounds one file of an export. A list of 100,000 users has about 200 MB.
const maxFileBytes = 512 << 20

// readArray calls each with the items of the JSON array in a file. It returns a reject for every
// item for which each fails, and one for the place where the file is damaged, if it is.
func readArray[T any](fsys fs.FS, name string, each func(T) error) (rejects []connectors.Reject, _ error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, readErr := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes))
	if len(text) == maxFileBytes {
		readErr = fmt.Errorf("the file is over %d MiB", maxFileBytes>>20)
	}

	line := 1
	counted := 0
	reject := func(offset int64, cause string) {
		start := len(text) - len(bytes.TrimLeft(text[offset:], ", \t\r\n"))
		line += bytes.Count(text[counted:start], []byte("\n"))
		counted = start
		place := fmt.Sprintf("%s:%d", strings.ToValidUTF8(name, "\uFFFD"), line)
		rejects = append(rejects, connectors.Reject{Place: place, Cause: cause})
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	offset, err := decodeArray(decoder, func(item T, offset int64) {
		if err := each(item); err != nil {
			reject(offset, err.Error())
		}
	})
	if readErr != nil {
		reject(offset, fmt.Sprintf("%v; what precedes this line was read", readErr))
	} else if err != nil {
		reject(offset, "the JSON is cut short or damaged here; what precedes it was read, so export again for the rest")
	}
	return rejects, nil
}

// decodeArray returns the offset of the item at which it stopped.
func decodeArray[T any](d *json.Decoder, each func(item T, offset int64)) (offset int64, _ error) {
	if open, err := d.Token(); err != nil || open != json.Delim('[') {
		if err == nil && open == nil {
			return 0, nil // Some tools write null for an empty list.
		}
		return 0, errors.New("not an array")
	}
	for offset = d.InputOffset(); d.More(); offset = d.InputOffset() {
		var item T
		if err := salvage(d.Decode(&item)); err != nil {
			return offset, err
		}
		each(item, offset)
	}
	_, err := d.Token()
	return offset, err
}
