package graphtest

import (
	"errors"
	"flag"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// CheckProperty runs a property with a fixed seed, so many times on each store. Neo4j is slower.
func CheckProperty(t *testing.T, onSQLite, onNeo4j int, property func(*rapid.T)) {
	t.Helper()
	checks := onSQLite
	if strings.HasSuffix(t.Name(), "neo4j") {
		checks = onNeo4j
	}
	err := errors.Join(
		flag.Set("rapid.seed", "1"),
		flag.Set("rapid.checks", strconv.Itoa(checks)),
		flag.Set("rapid.nofailfile", "true"),
	)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}
