package daemon

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/testkit/graphtest"
)

var agent = memory.Agent{Writer: "test", Trust: model.Normal}

// memories have the named model, or for "" one that is away.
func (m mailbox) memories(name named) *memory.Store {
	return memory.NewStore(m.c, func(context.Context) (embedder.Embedder, error) {
		if name == "" {
			return nil, errors.New("the model is away")
		}
		return name, nil
	})
}

func (m mailbox) remember(name named) {
	m.Helper()
	if _, err := m.memories(name).Remember(m.Context(), agent, memory.Input{Text: "Ada has a cat."}, nil); err != nil {
		m.Fatal(err)
	}
}

func (m mailbox) wantMemoryAfter(d time.Duration, name named) {
	m.Helper()
	<-time.After(d)
	synctest.Wait()
	found, err := m.memories(name).Recall(m.Context(), agent, memory.Query{Text: "cat"})
	if err != nil || len(found.Memories) != 1 || found.Pending != 0 {
		m.Fatalf("after %v, recall with the model %s = %+v, %v", d, name, found, err)
	}
}

func TestAMemoryFromAnOutageGetsItsVector(t *testing.T) {
	withMailbox(t, func(m mailbox) {
		m.daemon("old")
		m.remember("")
		m.wantMemoryAfter(pollInterval, "old")
	})
}

func TestMemoriesChangeModelWithTheMail(t *testing.T) {
	withMailbox(t, func(m mailbox) {
		m.remember("old")
		m.daemon("new")
		m.wantMemoryAfter(mailboxGrace-time.Second, "old")
		m.wantMemoryAfter(2*time.Second, "new")
	})
}

func TestDaemonsDoNotPassMemoriesBackAndForth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := mailbox{t, graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db")).NewCollection(t)}
		m.remember("old")
		before := m.c.Now().Revision
		stopOld := m.daemon("old")
		m.daemon("new")
		m.wantMemoryAfter(10*time.Minute, "old")
		if m.c.Now().Revision != before {
			t.Error("the collection was written")
		}
		stopOld()
		m.wantMemoryAfter(time.Minute, "new")
	})
}
