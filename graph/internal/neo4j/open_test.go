package neo4j

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/storetest"
)

const secret = "not-the-password"

func wantRefusal(ctx context.Context, t *testing.T, o Options, want string) {
	t.Helper()
	b, err := Open(ctx, o)
	if err == nil {
		b.Close()
		t.Fatalf("Open succeeded, want an error with %q", want)
	}
	t.Log(err)
	if line := err.Error(); !strings.Contains(line, want) || strings.Contains(line, "\n") || strings.Contains(line, secret) {
		t.Errorf("Open = %q, want one line with %q and no secret", line, want)
	}
}

func TestOpenExplainsAddress(t *testing.T) {
	listen := func() net.Listener {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		t.Cleanup(func() { l.Close() })
		return l
	}
	silent := listen()
	closed := listen()
	check(t, closed.Close())
	host := closed.Addr().String()

	for url, want := range map[string]string{
		"bolt://" + host:                        "no Neo4j server answers at " + host,
		"neo4j://" + host:                       "no Neo4j server answers at " + host,
		"neo4j+s://" + host:                     "no Neo4j server answers at " + host,
		"bolt://neo4j:" + secret + "@" + host:   "NEO4J_PASSWORD",
		"bolt://neo4j:" + secret + "%/@" + host: "neo4j://HOST:PORT",
		"bolt://":                               "neo4j://HOST:PORT",
		"http://" + host:                        "neo4j://HOST:PORT",
	} {
		wantRefusal(t.Context(), t, Options{URL: url, Password: secret}, want)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	wantRefusal(ctx, t, Options{URL: "bolt://" + silent.Addr().String()}, "no Neo4j server answers")
}

func TestOpenExplainsSettings(t *testing.T) {
	good := testOptions(t)
	for _, url := range []string{good.URL, strings.Replace(good.URL, "bolt", "neo4j", 1)} {
		good.URL = url
		wrong := good
		missing := good
		unknown := good
		wrong.Password = secret
		missing.Password = ""
		unknown.Database = "absent"
		wantRefusal(t.Context(), t, wrong, "check NEO4J_USERNAME and NEO4J_PASSWORD")
		wantRefusal(t.Context(), t, missing, "needs a password; set NEO4J_PASSWORD")
		wantRefusal(t.Context(), t, unknown, `no database "absent"; correct NEO4J_DATABASE`)

		b, err := Open(t.Context(), good)
		check(t, err)
		check(t, b.Close())
	}
}

func TestParseRelease(t *testing.T) {
	for version, want := range map[string]release{
		"5.26.30": 5_26, "5.9.0": 5_09, "5.27-aura": 5_27,
		"2026.08.1": 2026_08, "dev": 0,
	} {
		if got := parseRelease(version); got != want {
			t.Errorf("parseRelease(%q) = %d, want %d", version, got, want)
		}
	}
}

// scratchFormats returns the real formats under other labels, types and names, and an
// id for their SkeinStore node: an empty store that no other test shares.
func scratchFormats(t *testing.T, b *backend) (id string, steps [][]index) {
	id = storetest.RandomName()
	rename := strings.NewReplacer(":Skein", ":Skein"+id, "[x:", "[x:Skein"+id)
	for _, step := range formats {
		steps = append(steps, each(step, func(ix index) index {
			return index{ix.create, ix.name + "_" + id, rename.Replace(ix.definition)}
		}))
	}
	t.Cleanup(func() {
		run(t, b, `MATCH (s:SkeinStore {id: $id}) DELETE s`, fields{"id": id})
		for _, kind := range []string{"CONSTRAINT", "INDEX"} {
			for _, r := range run(t, b, `SHOW `+kind+` YIELD name WHERE name ENDS WITH $id RETURN name`, fields{"id": id}) {
				run(t, b, "DROP "+kind+" "+r.text(0), nil)
			}
		}
	})
	return id, steps
}

func TestMigrate(t *testing.T) {
	b := open(t)
	id, steps := scratchFormats(t, b)
	wantFormat := func(want int) {
		t.Helper()
		if rows := run(t, b, `MATCH (s:SkeinStore {id: $id}) RETURN s.format`, fields{"id": id}); len(rows) != 1 ||
			rows[0].number(0) != want {
			t.Fatalf("formats on SkeinStore nodes = %v, want only %d", rows, want)
		}
	}

	var processes errgroup.Group
	for _, process := range []*backend{b, open(t), open(t)} {
		processes.Go(func() error { return process.migrate(t.Context(), id, steps) })
	}
	check(t, processes.Wait())
	wantFormat(len(steps))

	statements := record(b)
	check(t, b.migrate(t.Context(), id, steps))
	if len(statements.writes) > 0 {
		t.Errorf("opening an up-to-date store ran %q", statements.writes)
	}

	later := slices.Concat(steps, [][]index{{{"CREATE INDEX", "skein_later_" + id, "FOR (n:Skein" + id + ") ON n.later"}}})
	check(t, b.migrate(t.Context(), id, later))
	wantFormat(len(later))

	err := b.migrate(t.Context(), id, steps)
	if newer, ok := errors.AsType[*store.NewerFormatError](err); !ok || newer.Found != len(later) {
		t.Errorf("opening a newer format = %v, want a NewerFormatError", err)
	}
	wantFormat(len(later))
}
