package sources

import (
	"path/filepath"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// A ConfigFile lists all that a config file names, including sources that this process does
// not run. Comparing it with the journal shows which sources the user has removed.
type ConfigFile struct {
	// Path is absolute, or empty if there is no file.
	Path                 string
	Sources, Collections []string
	// Outgoing has the names of the outgoing webhooks.
	Outgoing []string
}

// NewConfigFile describes the file at path, whose sources feed defaultCollection unless they name another.
func NewConfigFile(path string, all map[string]*Settings, defaultCollection string) ConfigFile {
	c := ConfigFile{Path: path, Collections: []string{defaultCollection}}
	if absolute, err := filepath.Abs(path); err == nil && path != "" {
		c.Path = absolute
	}
	for name, source := range all {
		c.Sources = append(c.Sources, name)
		if source.Collection != "" {
			c.Collections = append(c.Collections, source.Collection)
		}
	}
	return c
}

// Digest stands for the file in the journal.
func (c ConfigFile) Digest() string { return model.Digest(c.Path) }

// Had reports whether a part came from this file. If no daemon has recorded the part's file,
// its collection decides.
func (c ConfigFile) Had(p Part) bool {
	if p.Config == "" {
		return slices.Contains(c.Collections, p.Collection)
	}
	return p.Config == c.Digest()
}
