// Package config reads Skein's settings from a TOML file and the environment.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Config holds the settings. The environment wins over the file.
type Config struct {
	Store      string    `toml:"store"`
	Collection string    `toml:"collection"`
	Embedding  Embedding `toml:"embedding"`
}

// Embedding chooses the model.
type Embedding struct {
	Model      string `toml:"model"`
	URL        string `toml:"url"`
	APIKeyEnv  string `toml:"api_key_env"`
	APIKeyFile string `toml:"api_key_file"`
}

// Load reads the file at path, or else the one that SKEIN_CONFIG names, if any.
// An empty Store in the result means [DefaultStore].
func Load(path string) (*Config, error) {
	var c Config
	if path = cmp.Or(path, os.Getenv("SKEIN_CONFIG")); path != "" {
		if err := c.read(path); err != nil {
			return nil, err
		}
	}
	c.Store = cmp.Or(os.Getenv("SKEIN_STORE"), c.Store)
	c.Collection = cmp.Or(os.Getenv("SKEIN_COLLECTION"), c.Collection, "default")
	c.Embedding.Model = cmp.Or(os.Getenv("SKEIN_EMBEDDING_MODEL"), c.Embedding.Model)
	c.Embedding.URL = cmp.Or(os.Getenv("SKEIN_EMBEDDING_URL"), c.Embedding.URL)
	return &c, nil
}

func (c *Config) read(path string) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("config %s: no such file; check the path, or start from config.example.toml", path)
	} else if err != nil {
		return fmt.Errorf("config: %w", err)
	}
	defer f.Close()
	text := transform.NewReader(f, unicode.BOMOverride(transform.Nop))
	if err := toml.NewDecoder(text).DisallowUnknownFields().Decode(c); err != nil {
		return locate(path, err)
	}
	// A scheduler's working folder is not the one in which the file was written.
	for _, p := range []*string{&c.Store, &c.Embedding.APIKeyFile} {
		if *p != "" && !strings.Contains(*p, "://") {
			*p = beside(path, *p)
		}
	}
	return nil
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

// locate puts the file and line before a decoding error.
func locate(path string, err error) error {
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := strict.Errors[0].Position()
		return fmt.Errorf("%s:%d: unknown key %q; config.example.toml lists the keys", path, line, strings.Join(strict.Errors[0].Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("%s:%d: %w; config.example.toml shows the form", path, line, err)
	}
	return fmt.Errorf("config %s: %w", path, err)
}

// APIKey returns the key for the embedding server, or "" if none is named.
func (e Embedding) APIKey() (string, error) {
	if key := os.Getenv("SKEIN_EMBEDDING_API_KEY"); key != "" {
		return key, nil
	}
	return secret("embedding.api_key", e.APIKeyEnv, e.APIKeyFile)
}

// secret reads the setting called name from the variable or the file named for it.
func secret(name, variable, file string) (string, error) {
	switch {
	case variable != "" && file != "":
		return "", fmt.Errorf("both %s_env and %[1]s_file are set; remove one", name)
	case variable != "" && os.Getenv(variable) == "":
		return "", fmt.Errorf("%s_env names a variable that is not set; export it, and put its name, not its value, in the config", name)
	case file != "":
		content, err := os.ReadFile(file)
		if err != nil {
			return "", fmt.Errorf("%s_file: %w", name, err)
		}
		return strings.TrimSpace(string(content)), nil
	}
	return os.Getenv(variable), nil
}

// DefaultStore returns the path of the SQLite file in the user's data folder.
func DefaultStore() (string, error) {
	folder, err := dataFolder()
	if err != nil {
		return "", fmt.Errorf("find the default store: %w; name a file with --store", err)
	}
	return filepath.Join(folder, "skein", "skein.db"), nil
}

func dataFolder() (string, error) {
	if folder := os.Getenv("XDG_DATA_HOME"); folder != "" {
		return folder, nil
	}
	switch runtime.GOOS {
	case "darwin":
		return os.UserConfigDir() // ~/Library/Application Support
	case "windows":
		return os.UserCacheDir() // %LocalAppData%, which does not roam
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}
