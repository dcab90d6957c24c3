package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// defaultPath returns where the user's own config goes, or "" for a user without a home.
func defaultPath() string {
	folder := os.Getenv("XDG_CONFIG_HOME") // Go honours it on Linux alone.
	if folder == "" {
		folder, _ = os.UserConfigDir()
	}
	if !filepath.IsAbs(folder) {
		return ""
	}
	return filepath.Join(folder, "skein", "config.toml")
}

// DefaultStore returns the path of the SQLite file in the user's data folder.
func DefaultStore() (string, error) {
	folder, err := dataFolder()
	if err != nil {
		return "", fmt.Errorf("find the default store: %w; name a file with --store", err)
	}
	return filepath.Join(folder, "skein", "skein.db"), nil
}

// TokenFile returns where a source that signs in keeps its token.
func (s *Source) TokenFile() (string, error) {
	if s.OAuth.TokenFile != "" {
		return s.OAuth.TokenFile, nil
	}
	folder, err := dataFolder()
	if err != nil {
		return "", fmt.Errorf("find the token's folder: %w; set oauth.token_file", err)
	}
	return filepath.Join(folder, "skein", "tokens", s.Name+".json"), nil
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
