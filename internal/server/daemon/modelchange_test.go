package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// The codec of stored text makes channels on first use, which must not belong to one test's bubble.
var _, _ = store.UnpackText("", store.PackText(model.Body{Text: strings.Repeat("text ", 100)}))

// A named model has nothing to it but its identity.
type named string

func (n named) Model() string { return string(n) }

func (named) EmbedQuestion(context.Context, string) ([]float32, error) { return []float32{1}, nil }

func (named) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for range texts {
		vectors = append(vectors, []float32{1})
	}
	return vectors, nil
}

// A mailbox has messages enough for some seconds of grace, with vectors from the model "old".
type mailbox struct {
	*testing.T
	c graphtest.Collection
}

const (
	mailboxMessages = 200
	mailboxGrace    = mailboxMessages * gracePerMessage
)

func withMailbox(t *testing.T, test func(mailbox)) {
	synctest.Test(t, func(t *testing.T) {
		c := graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db")).NewCollection(t)
		var mails []connectors.Message
		for i := range mailboxMessages {
			mails = append(mails, graphtest.Mail(fmt.Sprint(i), fmt.Sprint("Mail ", i)))
		}
		c.Add(mails...)
		if _, err := embeddertest.EmbedChunks(t.Context(), c, named("old")); err != nil {
			t.Fatal(err)
		}
		test(mailbox{t, c})
	})
}

func (m mailbox) daemon(name named) (stop func()) {
	member := join(m.T, m.c.Store)
	w := newVectorWorker((*store.Handle)(m.c.Store), member, func(context.Context) (embedder.Embedder, error) { return name, nil }, quiet)
	ctx, cancel := context.WithCancel(m.Context())
	var running sync.WaitGroup
	running.Go(func() { w.run(ctx) })
	running.Go(func() { w.changeModels(ctx) })
	stop = func() { cancel(); running.Wait(); member.Leave() }
	m.Cleanup(stop)
	synctest.Wait()
	return stop
}

func (m mailbox) wantAfter(d time.Duration, name string) {
	m.Helper()
	<-time.After(d)
	synctest.Wait()
	if now := m.c.Now(); now.Embedding.Model != name || now.Pending != 0 {
		m.Fatalf("after %v the collection is %+v, want all vectors from %s", d, now, name)
	}
}

func TestAMistakenStartCostsNoVectors(t *testing.T) {
	withMailbox(t, func(m mailbox) {
		stopFirst := m.daemon("old")
		stopFirst()
		before := m.c.Now().Revision
		stop := m.daemon("new")
		m.wantAfter(mailboxGrace-time.Second, "old")
		stop()
		m.daemon("old")
		m.wantAfter(time.Minute, "old")
		if m.c.Now().Revision != before {
			m.Error("the collection was written")
		}
	})
}

func TestTheModelChangesOnceTheLastOldDaemonHasGone(t *testing.T) {
	withMailbox(t, func(m mailbox) {
		stopOld := m.daemon("old")
		m.daemon("new")
		m.daemon("new")
		m.wantAfter(5*time.Minute, "old")

		stopOld()
		m.wantAfter(lease.DefaultLength/2, "old")
		stopOld = m.daemon("old")
		m.wantAfter(5*time.Minute, "old")

		stopOld()
		m.wantAfter(lease.DefaultLength+2*time.Second, "new")
		before := m.c.Now().Revision
		m.daemon("old")
		m.wantAfter(5*time.Minute, "new")
		if m.c.Now().Revision != before {
			m.Error("the collection was written again")
		}
	})
}

func TestARunningDaemonNeverTakesACollectionBack(t *testing.T) {
	withMailbox(t, func(m mailbox) {
		m.daemon("old")
		if err := backlog.Reset(m.Context(), m.c, named("new")); err != nil {
			m.Fatal(err)
		}
		<-time.After(5 * time.Minute)
		if now := m.c.Now(); now.Embedding.Model != "new" || now.Pending != mailboxMessages {
			m.Errorf("the collection is %+v", now)
		}
	})
}
