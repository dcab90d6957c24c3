package logbook

import "github.com/skein/skein/connectors/sourcetype"

// Type is the source type "logbook".
var Type = &sourcetype.Type{
	Name:      "logbook",
	NewConfig: func() sourcetype.Config { return &config{} },
}

type config struct {
	File string `toml:"file,path"`
}

func (c *config) Check(t sourcetype.Table) error { return t.Require("file") }

func (c *config) Open(sourcetype.Env) (sourcetype.Source, error) {
	return sourcetype.Source{Connector: Connector{Path: c.File}}, nil
}
