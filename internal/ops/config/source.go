package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/internal/store"
)

// A Source is one [sources.NAME] table. The "for" tag lists the types that take a
// key; without one, all do.
type Source struct {
	Name   string `toml:"-"`
	Timing `toml:"-"`

	Type         string `toml:"type"`
	Collection   string `toml:"collection"`
	ScheduleText string `toml:"schedule" for:"imap agentmail slack files"`
	OnDelete     string `toml:"on_delete" for:"imap agentmail files"`
	SinceValue   any    `toml:"since" for:"imap agentmail slack"`

	Host           string   `toml:"host" for:"imap"`
	Port           uint16   `toml:"port" for:"imap"`
	TLS            string   `toml:"tls" for:"imap"`
	CAFile         string   `toml:"ca_file" for:"imap"`
	Username       string   `toml:"username" for:"imap"`
	PasswordEnv    string   `toml:"password_env" for:"imap"`
	PasswordFile   string   `toml:"password_file" for:"imap"`
	OAuth          *OAuth   `toml:"oauth" for:"imap"`
	Folders        []string `toml:"folders" for:"imap"`
	ExcludeFolders []string `toml:"exclude_folders" for:"imap"`
	ExcludeSenders []string `toml:"exclude_senders" for:"imap"`
	DailyMegabytes int32    `toml:"daily_megabytes" for:"imap"`

	APIKeyEnv     string   `toml:"api_key_env" for:"agentmail"`
	APIKeyFile    string   `toml:"api_key_file" for:"agentmail"`
	BaseURL       string   `toml:"base_url" for:"agentmail slack"`
	Inboxes       []string `toml:"inboxes" for:"agentmail"`
	WebSocket     bool     `toml:"websocket" for:"agentmail"`
	ReconcileText string   `toml:"reconcile" for:"agentmail slack"`

	SlackTokenEnv   string            `toml:"token_env" for:"slack"`
	SlackTokenFile  string            `toml:"token_file" for:"slack"`
	TeamID          string            `toml:"team_id" for:"slack"`
	Channels        []string          `toml:"channels" for:"slack files"`
	ExcludeChannels []string          `toml:"exclude_channels" for:"slack files"`
	PrivateChannels bool              `toml:"private_channels" for:"slack files"`
	DirectMessages  bool              `toml:"direct_messages" for:"slack files"`
	Routes          map[string]string `toml:"routes" for:"slack"`

	WebhookSecretEnv  string `toml:"webhook_secret_env" for:"agentmail slack webhook"`
	WebhookSecretFile string `toml:"webhook_secret_file" for:"agentmail slack webhook"`

	Paths     []string `toml:"paths" for:"files"`
	Include   []string `toml:"include" for:"files"`
	DateOrder string   `toml:"date_order" for:"files"`
	ZoneText  string   `toml:"timezone" for:"files"`
}

// OAuth is an IMAP source's sign-in.
type OAuth struct {
	Provider         string `toml:"provider"`
	ClientID         string `toml:"client_id"`
	ClientSecretEnv  string `toml:"client_secret_env"`
	ClientSecretFile string `toml:"client_secret_file"`
	Tenant           string `toml:"tenant"`
	AuthorityURL     string `toml:"authority_url"`
	TokenFile        string `toml:"token_file"`
}

// Password returns an IMAP source's password.
func (s *Source) Password() (string, error) { return secret("password", s.PasswordEnv, s.PasswordFile) }

// APIKey returns an AgentMail source's key.
func (s *Source) APIKey() (string, error) { return secret("api_key", s.APIKeyEnv, s.APIKeyFile) }

// SlackToken returns a Slack source's token.
func (s *Source) SlackToken() (string, error) {
	return secret("token", s.SlackTokenEnv, s.SlackTokenFile)
}

// TakesWebhooks reports whether the source names a webhook secret.
func (s *Source) TakesWebhooks() bool { return s.WebhookSecretEnv+s.WebhookSecretFile != "" }

// WebhookSecrets returns the secrets, of which there are several during a rotation.
func (s *Source) WebhookSecrets() ([]string, error) {
	secrets, err := secret("webhook_secret", s.WebhookSecretEnv, s.WebhookSecretFile)
	return strings.Fields(secrets), err
}

// ClientSecret returns the OAuth client's secret, if it has one.
func (o *OAuth) ClientSecret() (string, error) {
	return secret("oauth.client_secret", o.ClientSecretEnv, o.ClientSecretFile)
}

// CheckOutside refuses paths that hold the store, whose every write would be news.
func (s *Source) CheckOutside(store string) error {
	file, _ := filepath.Abs(store)
	for _, path := range s.Paths {
		folder, _ := filepath.Abs(path)
		if within, err := filepath.Rel(folder, file); err == nil && filepath.IsLocal(within) && !strings.Contains(store, "://") {
			return fmt.Errorf("the store is inside the watched path %s; move one of them", path)
		}
	}
	return nil
}

// A name goes into a URL and a file's name.
var sourceName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

var placeholder = regexp.MustCompile(`\{[^}]*\}`)

// placeholders are those that each type fills in a collection's name.
var placeholders = map[string][]string{"agentmail": {"{inbox}", "{pod}"}, "slack": {"{channel}"}}

// check returns the first fault of a source.
func (s *Source) check(t table) error {
	if !sourceName.MatchString(s.Name) {
		return t.errorf("", "a source cannot be called %q; use up to 64 letters, digits, dots, hyphens and underscores", s.Name)
	}
	if err := cmp.Or(t.require("type"), t.oneOf("type", s.Type, "imap", "agentmail", "slack", "files", "webhook")); err != nil {
		return err
	}
	for field, value := range reflect.ValueOf(*s).Fields() {
		key := field.Tag.Get("toml")
		types := strings.Fields(field.Tag.Get("for"))
		if t.has(key) && key != "collection" && value.Kind() == reflect.String && value.IsZero() {
			return t.errorf(key, "%s is empty; give it a value, or remove it", key)
		}
		if t.has(key) && len(types) > 0 && !slices.Contains(types, s.Type) {
			return t.errorf(key, "%s is for the type %s, not %s; remove it", key, strings.Join(types, " or "), s.Type)
		}
	}
	err := cmp.Or(s.parseTiming(t), t.oneOf("on_delete", s.OnDelete, "keep", "remove"), t.collection(s.Collection), t.secrets("password", "api_key", "token", "webhook_secret"))
	if err := cmp.Or(err, s.checkPlaceholders(t, "collection", s.Collection)); err != nil {
		return err
	}
	switch s.Type {
	case "imap":
		return s.checkIMAP(t)
	case "agentmail":
		return cmp.Or(t.require("api_key_env", "api_key_file", "webhook_secret_env", "webhook_secret_file"), t.webAddress("base_url", s.BaseURL))
	case "slack":
		return s.checkSlack(t)
	case "webhook":
		return t.require("webhook_secret_env", "webhook_secret_file")
	}
	if len(s.Paths) == 0 || slices.Contains(s.Paths, "") {
		return t.errorf("paths", `paths must name files or folders, as in paths = ["~/Maildir"]`)
	}
	return t.oneOf("date_order", s.DateOrder, "dmy", "mdy")
}

func (s *Source) checkPlaceholders(t table, key, collection string) error {
	for _, name := range placeholder.FindAllString(collection, -1) {
		if !slices.Contains(placeholders[s.Type], name) {
			return t.errorf(key, "nothing fills in %s; an agentmail source has {inbox} and {pod}, and a slack source {channel}", name)
		}
	}
	return nil
}

func (s *Source) checkSlack(t table) error {
	err := cmp.Or(t.require("token_env", "token_file", "webhook_secret_env", "webhook_secret_file"), t.webAddress("base_url", s.BaseURL))
	routes := t.sub("routes")
	for _, channel := range slices.Sorted(maps.Keys(s.Routes)) {
		if bad := store.CheckName(s.Routes[channel]); bad != nil {
			err = cmp.Or(err, routes.errorf(channel, "%w", bad))
		}
		err = cmp.Or(err, s.checkPlaceholders(routes, channel, s.Routes[channel]))
	}
	return err
}

func (s *Source) checkIMAP(t table) error {
	if _, _, err := net.SplitHostPort(s.Host); err == nil || strings.Contains(s.Host, "/") {
		return t.errorf("host", "host must be a bare name, as in imap.example.com; the port has a key of its own")
	}
	err := cmp.Or(t.require("host"), t.require("username"), t.require("password_env", "password_file", "oauth"),
		t.oneOf("tls", s.TLS, "implicit", "starttls", "none"))
	if err != nil || s.OAuth == nil {
		return err
	}
	if s.PasswordEnv+s.PasswordFile != "" {
		return t.errorf("oauth", "the source has both a password and oauth; remove one")
	}
	t = t.sub("oauth")
	return cmp.Or(t.require("provider"), t.oneOf("provider", s.OAuth.Provider, "google", "microsoft"), t.require("client_id"),
		t.secrets("client_secret"), t.webAddress("authority_url", s.OAuth.AuthorityURL))
}

// Choose returns the named sources, or all of them for no name. Where the config
// has none of that name, "agentmail" is a source made from the environment.
func (c *Config) Choose(names ...string) ([]*Source, error) {
	known := slices.Sorted(maps.Keys(c.Sources))
	if len(names) == 0 {
		names = known
	}
	var chosen []*Source
	for _, name := range names {
		s := c.Sources[name]
		switch {
		case s != nil:
		case name == "agentmail":
			var err error
			if s, err = agentMailFromEnvironment(); err != nil {
				return nil, err
			}
		case len(known) == 0:
			return nil, fmt.Errorf("no source is called %q; name a config file that has it with --config", name)
		default:
			return nil, fmt.Errorf("no source is called %q; %s", name, suggest(name, known))
		}
		if !slices.ContainsFunc(chosen, func(other *Source) bool { return other.Name == name }) {
			chosen = append(chosen, s)
		}
	}
	return chosen, nil
}

func agentMailFromEnvironment() (*Source, error) {
	if os.Getenv("AGENTMAIL_API_KEY") == "" {
		return nil, errors.New(`no source is called "agentmail"; set AGENTMAIL_API_KEY, or name a config file that has it with --config`)
	}
	s := &Source{
		Name: "agentmail", Type: "agentmail", APIKeyEnv: "AGENTMAIL_API_KEY", BaseURL: os.Getenv("AGENTMAIL_BASE_URL"),
		Timing:  Timing{Schedule: defaultSchedule},
		Inboxes: strings.Fields(strings.ReplaceAll(os.Getenv("AGENTMAIL_INBOX_ID"), ",", " ")),
	}
	if os.Getenv("AGENTMAIL_WEBHOOK_SECRET") != "" {
		s.WebhookSecretEnv = "AGENTMAIL_WEBHOOK_SECRET"
	}
	if after := os.Getenv("AGENTMAIL_AFTER"); after != "" {
		var err error
		if s.Since, err = parseDate(after); err != nil {
			return nil, fmt.Errorf("AGENTMAIL_AFTER: %w", err)
		}
	}
	return s, nil
}
