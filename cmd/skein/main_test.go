package main

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"skein": main})
}

func TestScripts(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) { runScripts(t, "testdata/*.txtar", s.Location) })
}

func TestScriptsWithTheModel(t *testing.T) {
	embeddertest.Default(t)
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) { runScripts(t, "testdata/model/*.txtar", s.Location) })
}

func runScripts(t *testing.T, pattern, location string) {
	scripts, err := filepath.Glob(pattern)
	if err != nil {
		t.Fatal(err)
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Files: scripts,
		Setup: func(env *testscript.Env) error {
			// The home leads to the model's cache.
			for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE"} {
				env.Setenv(name, os.Getenv(name))
			}
			env.Setenv("XDG_CONFIG_HOME", filepath.Join(env.WorkDir, "config"))
			env.Setenv("XDG_DATA_HOME", filepath.Join(env.WorkDir, "data"))
			env.Setenv("SKEIN_STORE", location)
			env.Setenv("SKEIN_COLLECTION", "test-"+rand.Text())
			env.Setenv("TZ", "UTC")
			env.Setenv("ROOT", root)
			env.Setenv("SAMPLE", filepath.Join(root, "examples", "sample.mbox"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "capture": capture},
	})
}

// capture NAME PATTERN sets a variable to the pattern's group in the last stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("stdout does not match %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// exits CODE ARG... runs skein and checks its exit code, and that a failure is one line.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("skein", args[1:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	if stderr := ts.ReadFile("stderr"); code != 0 && strings.Count(stderr, "\n") != 1 {
		ts.Fatalf("stderr is not one line: %q", stderr)
	}
}
