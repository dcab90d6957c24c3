package files

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/skein/skein/connectors/sourcetype"
)

// Type is the source type "files", which watches files and folders.
var Type = &sourcetype.Type{
	Name:            "files",
	NewConfig:       func() sourcetype.Config { return &config{Zone: time.UTC} },
	ReportsRemovals: true,
	Starter: &sourcetype.Starter{
		Source: "files",
		About:  "Mail, chat exports and documents, watched for changes.",
		Flags:  []sourcetype.Flag{{Name: "path", Usage: "watch this file or `folder`; may be repeated", IsPath: true}},
		Start: func(flags sourcetype.FlagValues) (sourcetype.Start, error) {
			return sourcetype.Start{Settings: []sourcetype.Setting{{Key: "paths", Value: flags["path"]}}}, nil
		},
		Example: []sourcetype.Setting{{Key: "paths", Value: []string{"~/Maildir"}}},
	},
}

type config struct {
	Paths           []string       `toml:"paths,path"`
	Include         []string       `toml:"include"`
	DateOrder       string         `toml:"date_order"`
	Zone            *time.Location `toml:"timezone"`
	Channels        []string       `toml:"channels"`
	ExcludeChannels []string       `toml:"exclude_channels"`
	PrivateChannels bool           `toml:"private_channels"`
	DirectMessages  bool           `toml:"direct_messages"`
}

func (c *config) Check(t sourcetype.Table) error {
	if len(c.Paths) == 0 || slices.Contains(c.Paths, "") {
		return t.Errorf("paths", `paths must name files or folders, as in paths = ["~/Maildir"]`)
	}
	return t.OneOf("date_order", "dmy", "mdy")
}

func (c *config) Open(env sourcetype.Env) (sourcetype.Source, error) {
	if err := c.checkOutside(env.StoreFile); err != nil {
		return sourcetype.Source{}, err
	}
	options := Options{
		Include:         c.Include,
		DateOrder:       c.DateOrder,
		Zone:            c.Zone,
		Channels:        c.Channels,
		ExcludeChannels: c.ExcludeChannels,
		Private:         c.PrivateChannels,
		Direct:          c.DirectMessages,
		Note:            func(line string) { env.Log.Warn(line) },
	}
	return sourcetype.Source{Connector: Watch(options, c.Paths...)}, nil
}

// checkOutside refuses a path that contains the store, since each write to it would start a sync.
func (c *config) checkOutside(storeFile string) error {
	if storeFile == "" {
		return nil
	}
	storeFile, err := filepath.Abs(storeFile)
	if err != nil {
		return err
	}
	for _, path := range c.Paths {
		folder, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		if within, err := filepath.Rel(folder, storeFile); err == nil && filepath.IsLocal(within) {
			return fmt.Errorf("the store is inside the watched path %s; move one of them", path)
		}
	}
	return nil
}
