package files

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/connectortest"
)

func wanted(ids []string) (messages []connectors.Message) {
	for _, id := range ids {
		messages = append(messages, connectors.Message{Kind: connectors.Email, ID: id + "@x", Subject: id})
	}
	return messages
}

func fileEach(ids []string, prefix, suffix string, content func(id string) string) tree {
	files := tree{}
	for _, id := range ids {
		files[prefix+id+suffix] = content(id)
	}
	return files
}

func maildir(ids []string) tree { return fileEach(ids, "cur/1709629200.", ".host!2,S", eml) }

func TestConformance(t *testing.T) {
	const several, batchAndMore = 3, batchItems + 10
	// Each layout is given all the ids, and adds its files to the path "in".
	layouts := map[string]struct {
		count int
		files func(t *testing.T, ids []string) tree
	}{
		"mbox":  {batchAndMore, func(_ *testing.T, ids []string) tree { return tree{"": mbox(ids...)} }},
		"jsonl": {batchAndMore, func(_ *testing.T, ids []string) tree { return tree{"": jsonl(ids...)} }},
		"gzip":  {batchAndMore, func(t *testing.T, ids []string) tree { return tree{"": gzipped(t, mbox(ids...))} }},
		"zip": {batchAndMore, func(t *testing.T, ids []string) tree {
			return tree{"": tree{"a": mbox(ids[:2]...), "b": jsonl(ids[2:]...)}.zip(t)}
		}},
		"tgz":     {several, func(t *testing.T, ids []string) tree { return tree{"": gzipped(t, maildir(ids).tar(t))} }},
		"eml":     {several, func(_ *testing.T, ids []string) tree { return fileEach(ids, "", ".eml", eml) }},
		"emlx":    {several, func(_ *testing.T, ids []string) tree { return fileEach(ids, "", "/1.emlx", emlx) }},
		"maildir": {several, func(_ *testing.T, ids []string) tree { return maildir(ids) }},
		"a batch that ends within a folder's file": {batchAndMore, func(_ *testing.T, ids []string) tree {
			return tree{"a": eml(ids[0]), "b": mbox(ids[1:]...)}
		}},
	}
	for name, layout := range layouts {
		source := func(connect func(path string) connectors.Connector) func(*testing.T) connectortest.Source {
			return func(t *testing.T) connectortest.Source {
				ids := numbered(0, layout.count)
				more := numbered(layout.count, layout.count+2)
				path := layout.files(t, ids).writeTo(t, filepath.Join(t.TempDir(), "in"))
				return connectortest.Source{
					New:  func() connectors.Connector { return connect(path) },
					Want: wanted(ids),
					Add: func() []connectors.Message {
						layout.files(t, slices.Concat(ids, more)).writeTo(t, path)
						return wanted(more)
					},
				}
			}
		}
		t.Run(name, func(t *testing.T) {
			connectortest.Run(t, source(func(path string) connectors.Connector { return &Connector{Paths: []string{path}} }))
		})
		if name == "jsonl" || name == "gzip" || name == "zip" {
			continue // These take long, and resume by the same code as an mbox.
		}
		t.Run("watched "+name, func(t *testing.T) {
			connectortest.Run(t, source(func(path string) connectors.Connector { return Watch(Options{}, path) }))
		})
	}
	t.Run("stdin", func(t *testing.T) {
		connectortest.Run(t, func(*testing.T) connectortest.Source {
			ids := numbered(0, batchAndMore)
			return connectortest.Source{Want: wanted(ids), New: func() connectors.Connector {
				return &Connector{Paths: []string{"-"}, Stdin: strings.NewReader(mbox(ids...))}
			}}
		})
	})
}
