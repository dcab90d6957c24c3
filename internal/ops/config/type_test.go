package config

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/sourcetype"
	"github.com/skein/skein/internal/sources"
)

// calendar is the config of a type that Skein does not list, with a field of each kind.
type calendar struct {
	Name    string            `toml:"name"`
	Depth   int               `toml:"depth"`
	Ports   []uint16          `toml:"ports"`
	Files   []string          `toml:"files,path"`
	Weights map[string]int    `toml:"weights"`
	Since   time.Time         `toml:"since"`
	Zone    *time.Location    `toml:"zone"`
	Key     sourcetype.Secret `toml:"key"`
	Proxy   struct {
		Timeout  time.Duration     `toml:"timeout"`
		Password sourcetype.Secret `toml:"password"`
	} `toml:"proxy"`
}

func (*calendar) Check(t sourcetype.Table) error { return t.Require("name") }

func (*calendar) OAuth() sourcetype.OAuth {
	return sourcetype.OAuth{Scopes: map[string][]string{sourcetype.Microsoft: {"Calendars.Read"}}}
}

// Open returns a connector that only asks for a token.
func (*calendar) Open(env sourcetype.Env) (sourcetype.Source, error) {
	askForToken := func(ctx context.Context, _ connectors.CursorFunc, _ connectors.EmitFunc) error {
		_, err := env.Token(ctx)
		return err
	}
	return sourcetype.Source{Connector: connectors.Func(askForToken)}, nil
}

func TestANewTypeNeedsOnlyItsStruct(t *testing.T) {
	c := &Config{File: writeConfig(t, `[sources.rooms]
type = "calendar"
name = "Rooms"
ports = [1, 2]
files = ["a.ics"]
weights = { a = 3 }
since = "2026-03"
zone = "UTC"
key_env = "KEY"
proxy = { timeout = "5s", password_file = "proxy.secret" }
oauth = { client_id = "client", token_file = "rooms.json" }
`)}
	withDefault := func() sourcetype.Config { return &calendar{Depth: 7} }
	if err := c.read([]*sourcetype.Type{{Name: "calendar", NewConfig: withDefault}}); err != nil {
		t.Fatal(err)
	}
	folder := filepath.Dir(c.File)
	want := &calendar{
		Name: "Rooms", Depth: 7, Ports: []uint16{1, 2}, Files: []string{filepath.Join(folder, "a.ics")}, Weights: map[string]int{"a": 3},
		Since: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), Zone: time.UTC, Key: sourcetype.Secret{Name: "key", Variable: "KEY"},
	}
	want.Proxy.Timeout = 5 * time.Second
	want.Proxy.Password = sourcetype.Secret{Name: "proxy.password", File: filepath.Join(folder, "proxy.secret")}
	rooms := c.Sources["rooms"]
	if !reflect.DeepEqual(rooms.Config, want) {
		t.Errorf("got  %+v\nwant %+v", rooms.Config, want)
	}
	if rooms.OAuth.Provider != sourcetype.Microsoft {
		t.Errorf("the only provider is not the default: %+v", rooms.OAuth)
	}

	source := sources.Open([]*sources.Settings{rooms}, sources.Options{Log: slog.New(slog.DiscardHandler)})[0]
	if err := source.Connector.Sync(t.Context(), nil, nil); err == nil || !strings.Contains(err.Error(), "not signed in") {
		t.Errorf("before a sign-in: %v", err)
	}
	saved := `{"issuer": "https://login.microsoftonline.com/common/oauth2/v2.0/token", "client_id": "client",
		"scopes": ["Calendars.Read", "offline_access"], "refresh_token": "r", "access_token": "a", "expiry": "2999-01-01T00:00:00Z"}`
	if err := os.WriteFile(filepath.Join(folder, "rooms.json"), []byte(saved), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := source.Connector.Sync(t.Context(), nil, nil); err != nil {
		t.Errorf("after a sign-in: %v", err)
	}
}

// A clash would hide a type, a key or a flag without any error.
func TestTheListedTypesDoNotClash(t *testing.T) {
	var names []string
	shared := table{}.fieldsOf(&sharedKeys{})
	for _, sourceType := range sources.Types {
		names = append(names, "type "+sourceType.Name)
		if sourceType.Starter != nil {
			names = append(names, "source "+sourceType.Starter.Source)
		}
		for key := range (table{}).fieldsOf(sourceType.NewConfig()) {
			if shared.has(key) {
				t.Errorf("the type %s declares %s, which Skein reads itself", sourceType.Name, key)
			}
		}
	}
	for _, flag := range StarterFlags() {
		names = append(names, "flag "+flag.Name)
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			t.Errorf("two types have the %s", name)
		}
	}
}

func TestTheExamplesInAFirstConfigLoad(t *testing.T) {
	first, err := NewFirst("", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	var uncommented []string
	for line := range strings.Lines(first.text.String()) {
		if strings.Contains(line, " = ") || strings.HasPrefix(line, "# [") {
			uncommented = append(uncommented, strings.TrimPrefix(line, "# "))
		}
	}
	c, err := Load(writeConfig(t, strings.Join(uncommented, "")))
	if err != nil {
		t.Fatal(err)
	}
	if got := c.SourceNames(); !slices.Contains(got, "mail") || !slices.Contains(got, "files") {
		t.Errorf("sources = %q", got)
	}
}
