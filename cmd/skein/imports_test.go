package main

import (
	"go/build"
	"slices"
	"strings"
	"testing"
)

// A command that needs one more package of internal/ is probably doing the work of a use case.
// That work belongs in package service, where HTTP and MCP can share it.
func TestTheCommandLineStaysThin(t *testing.T) {
	const limit = 12
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	internal := slices.DeleteFunc(pkg.Imports, func(path string) bool { return !strings.Contains(path, "/internal/") })
	if len(internal) == 0 || len(internal) > limit {
		t.Errorf("cmd/skein imports %d packages of internal/, want 1 to %d:\n%s", len(internal), limit, strings.Join(internal, "\n"))
	}
}
