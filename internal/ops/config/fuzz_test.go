package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func FuzzLoad(f *testing.F) {
	example, err := os.ReadFile("../../../config.example.toml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(example)
	f.Add([]byte("sources = {a = {type = 'slack', token_env = 'T', since = 2026-01-05, routes = {'eng-*' = '{channel}'}}}\nhosts = ['a']"))
	f.Add([]byte("[sources.a]\ntype = 'files'\npaths = ['~/a']\nschedule = '@every 1m'\n[[sources.b]]\n"))
	path := filepath.Join(f.TempDir(), "skein.toml")
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := Load(path)
		if err != nil {
			if !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), "\n") {
				t.Errorf("the error is not one line that names the file: %q", err)
			}
			return
		}
		for name, s := range c.Sources {
			if s.Name != name || !filepath.IsLocal(name) || s.Config == nil || s.Schedule == nil {
				t.Errorf("source %q is %+v", name, s)
			}
		}
	})
}

func FuzzSchedule(f *testing.F) {
	for _, spec := range []string{"*/5 * * * *", "@every 30s", "CRON_TZ=UTC 0 6 29 FEB MON-FRI", "TZ=UTC"} {
		f.Add(spec)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		// A daemon would spin on a schedule that does not move on.
		now := time.Now()
		if s, err := parseSchedule(spec); err == nil && !s.Next(now).After(now) {
			t.Errorf("after %v comes %v", now, s.Next(now))
		}
	})
}
