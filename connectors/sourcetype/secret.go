package sourcetype

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Secret says where a password or a key is kept, since the config file never holds one.
type Secret struct {
	// Name is how errors call it: the keys' common stem, such as "password".
	Name string
	// Variable names an environment variable, and File a file. At most one is set.
	Variable, File string
}

// IsSet reports whether the config names a place for the secret.
func (s Secret) IsSet() bool { return s.Variable != "" || s.File != "" }

// Read returns the secret, or "" if it is not set. No error repeats the name of the
// variable or the file, because a user may have pasted the secret there by mistake.
func (s Secret) Read() (string, error) {
	if s.File != "" {
		return s.readFile()
	}
	value := os.Getenv(s.Variable)
	if s.Variable != "" && value == "" {
		return "", fmt.Errorf("%s_env names a variable that is not set; export it, and put its name, not its value, in the config", s.Name)
	}
	return value, nil
}

func (s Secret) readFile() (string, error) {
	content, err := os.ReadFile(s.File)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return "", fmt.Errorf("%s_file cannot be read: %w; check its path and permissions", s.Name, err)
	}
	// Editors on Windows write a byte order mark, and some of them UTF-16.
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return "", fmt.Errorf("%s_file is not text: %w; save it as UTF-8", s.Name, err)
	}
	value := strings.TrimRight(string(content), "\r\n")
	if value == "" {
		return "", fmt.Errorf("%s_file is empty; put the secret in it", s.Name)
	}
	return value, nil
}
