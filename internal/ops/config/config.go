// Package config reads Skein's settings from a TOML file and the environment.
package config

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DefaultListen is on loopback: reaching further is the user's decision.
const DefaultListen = "127.0.0.1:7464"

// A Config holds the settings. The environment wins over the file.
type Config struct {
	// File is the one that was read, if any.
	File string `toml:"-"`

	Store       string             `toml:"store"`
	Collection  string             `toml:"collection"`
	Listen      string             `toml:"listen"`
	Hosts       []string           `toml:"hosts"`
	TLSCertFile string             `toml:"tls_cert_file"`
	TLSKeyFile  string             `toml:"tls_key_file"`
	LeaseText   string             `toml:"lease"`
	Embedding   Embedding          `toml:"embedding"`
	Sources     map[string]*Source `toml:"sources"`

	// Lease is LeaseText parsed, and zero for the default.
	Lease time.Duration `toml:"-"`
}

// Embedding chooses the model.
type Embedding struct {
	Model      string `toml:"model"`
	URL        string `toml:"url"`
	APIKeyEnv  string `toml:"api_key_env"`
	APIKeyFile string `toml:"api_key_file"`
}

// Load reads the file at path, or else the one that SKEIN_CONFIG names, or else the
// one in the user's config folder, if any. An empty Store in the result means [DefaultStore].
func Load(path string) (*Config, error) {
	c := Config{File: cmp.Or(path, os.Getenv("SKEIN_CONFIG"))}
	// A broken link counts: to ignore it would send mail to another store.
	if _, err := os.Lstat(defaultPath()); err == nil {
		c.File = cmp.Or(c.File, defaultPath())
	}
	if c.File != "" {
		if err := c.read(c.File); err != nil {
			return nil, err
		}
	}
	c.Store = cmp.Or(os.Getenv("SKEIN_STORE"), c.Store)
	c.Collection = cmp.Or(os.Getenv("SKEIN_COLLECTION"), c.Collection, "default")
	c.Listen = cmp.Or(os.Getenv("SKEIN_LISTEN"), c.Listen, DefaultListen)
	c.Embedding.Model = cmp.Or(os.Getenv("SKEIN_EMBEDDING_MODEL"), c.Embedding.Model)
	c.Embedding.URL = cmp.Or(os.Getenv("SKEIN_EMBEDDING_URL"), c.Embedding.URL)
	return &c, nil
}

func (c *Config) read(path string) error {
	document, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("config %s: no such file; check the path, or write one with `skein init`", path)
	} else if err != nil {
		return fmt.Errorf("config: %w", err)
	}
	if err := toml.Unmarshal(document, c); err != nil {
		return locate(path, err)
	}
	if err := c.check(tableOf(path, document)); err != nil {
		return err
	}
	// A scheduler's working folder is not the one in which the file was written.
	for _, p := range c.paths() {
		if *p != "" && !strings.Contains(*p, "://") {
			*p = beside(path, *p)
		}
	}
	return nil
}

func readText(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	return content, err
}

func (c *Config) check(t table) error {
	if err := t.checkKeys(); err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(c.Listen)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil && t.has("listen") {
		return t.errorf("listen", "listen is no address; write it like %q", DefaultListen)
	}
	if t.has("tls_cert_file") != t.has("tls_key_file") {
		return t.errorf("tls_cert_file", "TLS needs both tls_cert_file and tls_key_file")
	}
	if slices.ContainsFunc(c.Hosts, func(host string) bool { return host == "" || strings.ContainsAny(host, ":/*") }) {
		return t.errorf("hosts", `hosts takes bare names, as in hosts = ["skein.example.com"]`)
	}
	embedding := t.sub("embedding")
	err := cmp.Or(t.collection(c.Collection), c.parseLease(t), embedding.secrets("api_key"), embedding.webAddress("url", c.Embedding.URL))
	for _, name := range slices.Sorted(maps.Keys(c.Sources)) {
		s := cmp.Or(c.Sources[name], &Source{})
		s.Name = name
		err = cmp.Or(err, s.check(t.sub("sources").sub(name)))
	}
	return err
}

// paths returns every setting that names a file or folder.
func (c *Config) paths() []*string {
	paths := []*string{&c.Store, &c.TLSCertFile, &c.TLSKeyFile, &c.Embedding.APIKeyFile}
	for _, s := range c.Sources {
		paths = append(paths, &s.CAFile, &s.PasswordFile, &s.APIKeyFile, &s.SlackTokenFile, &s.WebhookSecretFile)
		if s.OAuth != nil {
			paths = append(paths, &s.OAuth.ClientSecretFile, &s.OAuth.TokenFile)
		}
		for i := range s.Paths {
			paths = append(paths, &s.Paths[i])
		}
	}
	return paths
}

// beside resolves a path that was written in the config file at config.
func beside(config, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(config), path)
}

// TLS returns the listener's TLS settings, or nil for plain HTTP.
func (c *Config) TLS() (*tls.Config, error) {
	if c.TLSCertFile == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(c.TLSCertFile, c.TLSKeyFile)
	if err != nil {
		return nil, fmt.Errorf("%w; tls_cert_file and tls_key_file must be a matching pair in PEM form", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}}, nil
}

// APIKey returns the key for the embedding server, or "" if none is named.
func (e Embedding) APIKey() (string, error) {
	if key := os.Getenv("SKEIN_EMBEDDING_API_KEY"); key != "" {
		return key, nil
	}
	return secret("embedding.api_key", e.APIKeyEnv, e.APIKeyFile)
}

// MetricsToken returns what a scraper must send, or "" if metrics are off.
func MetricsToken() string { return strings.TrimSpace(os.Getenv("SKEIN_METRICS_TOKEN")) }
