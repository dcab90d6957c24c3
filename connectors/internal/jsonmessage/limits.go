package jsonmessage

import (
	"bytes"
	"errors"
	"fmt"
)

const (
	// MaxSize is in bytes. It leaves room for the most text that is stored, with JSON's escapes.
	MaxSize = 32 << 20
	// maxField is in bytes too, and holds for all but the longFields.
	maxField = 2 << 20
	// maxEntries holds for each list, since an entry takes far more memory than text.
	maxEntries = 10_000
)

var longFields = []string{"text", "own_text", "attachments"}

// ErrTooLarge refuses a message of more than [MaxSize].
var ErrTooLarge = fmt.Errorf("the JSON is larger than %d MiB; split its text over several messages", MaxSize>>20)

var errLongList = errors.New("too many entries")

// exportMark is in every line of an export. Such a line may be larger than MaxSize,
// so that everything that was exported can be imported again.
var exportMark = []byte(`"restore":{"format":`)

// MayBeExport reports whether a line that starts so could be one of an export.
func MayBeExport(start []byte) bool { return bytes.HasPrefix(start, []byte(`{"type":"`)) }
