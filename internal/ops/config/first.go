package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"github.com/skein/skein/internal/store"
)

// FirstPasswordEnv is the variable from which a first config takes its IMAP password.
const FirstPasswordEnv = "IMAP_PASSWORD"

// First describes a first config. Its zero value has no source.
type First struct {
	Store, Collection string
	// IMAP is a host, with or without a port.
	IMAP, Username string
	Paths          []string
}

const firstTemplate = `# Skein's settings. config.example.toml, which comes with Skein, shows every key.
# "skein doctor" tries them. No secret goes in this file: name a variable or a file that holds it.

# A SQLite file, or a Neo4j URL. By default a file in your data folder.
{{with .Store}}{{set "store" .}}{{else}}# store = "neo4j://localhost:7687"{{end}}

# Nothing is searched or merged across collections.
{{with .Collection}}{{set "collection" .}}{{else}}# collection = "default"{{end}}

{{if .Host -}}
[sources.mail]
type = 'imap'
{{set "host" .Host}}
{{with .Port}}{{set "port" .}}
{{end}}{{if eq .Port 143}}tls = 'starttls'
{{end}}{{set "username" .Username}}
password_env = '` + FirstPasswordEnv + `'   # Or password_file. Microsoft 365 needs OAuth: see docs/login.md.
# folders = ["INBOX", "Sent"]    # By default all but Junk, Trash and Drafts.
# since = 2024-01-01
{{else -}}
# [sources.mail]
# type = "imap"
# host = "imap.example.com"
# username = "ada@example.com"
# password_env = "` + FirstPasswordEnv + `"
{{end}}
# Mail, chat exports and documents, watched for changes.
{{with .Paths -}}
[sources.files]
type = 'files'
{{set "paths" .}}
{{else -}}
# [sources.files]
# type = "files"
# paths = ["~/Maildir"]
{{end -}}
`

// Check says what is wrong with f, in terms of the flags of `skein init`.
func (f First) Check() error {
	_, _, badServer := f.server()
	switch {
	case (f.IMAP == "") != (f.Username == ""):
		return errors.New("an IMAP account needs both --imap and --username")
	case badServer != nil:
		return badServer
	case slices.Contains(f.Paths, ""):
		return errors.New("--path is empty")
	case strings.Contains(f.Store, "://") && strings.Contains(f.Store, "@"):
		return errors.New("the store's URL holds credentials; move them to NEO4J_USERNAME and NEO4J_PASSWORD")
	case !utf8.ValidString(strings.Join(append([]string{f.Store, f.IMAP, f.Username}, f.Paths...), " ")):
		return errors.New("a config holds only UTF-8; rename what is not")
	case f.Collection != "":
		return store.CheckName(f.Collection)
	}
	return nil
}

func (f First) server() (host string, port uint64, err error) {
	host, digits, splitErr := net.SplitHostPort(f.IMAP)
	if splitErr != nil {
		host = f.IMAP
	} else {
		port, err = strconv.ParseUint(digits, 10, 16)
	}
	if err != nil || host == "" && f.IMAP != "" || strings.ContainsAny(host, ":/@ ") && net.ParseIP(host) == nil {
		return "", 0, errors.New("--imap takes a server, as in imap.example.com or imap.example.com:143")
	}
	return host, port, nil
}

// Write creates the file that [Load] reads for path, and returns its name. f has passed Check.
func (f First) Write(path string) (string, error) {
	path = cmp.Or(path, os.Getenv("SKEIN_CONFIG"), defaultPath())
	if path == "" {
		return "", errors.New("this user has no config folder; name a file with --config")
	}
	document, err := f.document()
	if err != nil {
		return "", err
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
		err = create(path, document)
	}
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s exists; edit it, or name another file with --config", path)
	} else if err != nil {
		return "", fmt.Errorf("%w; name another file with --config", err)
	}
	return path, nil
}

func create(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(path) // Half a file would stop the next try.
	}
	return err
}

func (f First) document() (_ []byte, err error) {
	// The file's paths would otherwise start from its own folder.
	if f.Store != "" && !strings.Contains(f.Store, "://") {
		f.Store, err = absolute(f.Store)
	}
	f.Paths = slices.Clone(f.Paths)
	for i := 0; i < len(f.Paths) && err == nil; i++ {
		f.Paths[i], err = absolute(f.Paths[i])
	}
	if err != nil {
		return nil, err
	}
	set := func(key string, value any) (string, error) {
		line, err := toml.Marshal(map[string]any{key: value})
		return strings.TrimSpace(string(line)), err
	}
	host, port, _ := f.server()
	var document bytes.Buffer
	err = template.Must(template.New("").Funcs(template.FuncMap{"set": set}).Parse(firstTemplate)).Execute(&document, struct {
		First
		Host string
		Port uint64
	}{f, host, port})
	return document.Bytes(), err
}

// absolute expands a "~/" that the shell has left, as in --path=~/Maildir.
func absolute(path string) (string, error) { return filepath.Abs(beside("", path)) }
