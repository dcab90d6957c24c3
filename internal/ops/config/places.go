package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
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
		return "", fmt.Errorf("find the default store: %w; set SKEIN_STORE to a file", err)
	}
	return filepath.Join(folder, "skein", "skein.db"), nil
}

// defaultTokenFile returns where a source keeps its OAuth tokens. For a user without a home
// it returns "", and signing in then asks for oauth.token_file.
func defaultTokenFile(source string) string {
	folder, err := dataFolder()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "skein", "tokens", source+".json")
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
	if err != nil {
		return "", err
	}
	return filepath.Join(home, ".local", "share"), nil
}

// resolvePath expands "~/", and takes a relative path from the config file's folder, because a
// scheduler's working folder is not the one in which the file was written. A URL stays as it is.
func resolvePath(configFile, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if path == "" || isURL(path) || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(configFile), path)
}

// absolute takes a path from the working folder. It also expands a "~/" that the shell has left.
func absolute(path string) (string, error) { return filepath.Abs(resolvePath("", path)) }

func isURL(location string) bool { return strings.Contains(location, "://") }
