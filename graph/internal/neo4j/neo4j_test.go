package neo4j

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/storetest"
	"github.com/skein/skein/internal/testkit/neo4jtest"
)

func testOptions(t testing.TB) Options {
	return Options{
		URL:      neo4jtest.Server(t),
		Username: os.Getenv("NEO4J_USERNAME"), Password: os.Getenv("NEO4J_PASSWORD"), Database: os.Getenv("NEO4J_DATABASE"),
	}
}

func open(t testing.TB) *backend {
	t.Helper()
	b, err := Open(t.Context(), testOptions(t))
	check(t, err)
	t.Cleanup(func() { check(t, b.Close()) })
	return b.(*backend)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func update(ctx context.Context, c store.Collection, cs *model.Changeset) error {
	return c.Update(ctx, func(context.Context, store.Reader) (*model.Changeset, error) { return cs, nil })
}

// run runs a statement as a user of the database would.
func run(t testing.TB, b *backend, cypher string, params fields) []row {
	t.Helper()
	rows, err := b.perStatement(neo4j.AccessModeWrite)(context.WithoutCancel(t.Context()), cypher, params)
	check(t, err)
	return rows
}

func TestContract(t *testing.T) {
	b := open(t)
	statements := record(b)
	storetest.Run(t, b)
	t.Run("no statement scans other collections", func(t *testing.T) { statements.checkPlans(t, b) })
}

func TestWaitForLockCanBeCancelled(t *testing.T) {
	s := newSample(t, open(t))
	check(t, s.Update(t.Context(), func(ctx context.Context, _ store.Reader) (*model.Changeset, error) {
		waiting, cancel := context.WithCancel(ctx)
		defer time.AfterFunc(100*time.Millisecond, cancel).Stop()
		if err := update(waiting, s, &model.Changeset{}); !errors.Is(err, context.Canceled) {
			t.Errorf("Update of a locked collection = %v, want it cancelled", err)
		}
		return &model.Changeset{}, nil
	}))
}
