package daemon

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/push"
	"github.com/skein/skein/connectors/sourcetype"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/sources"
	"github.com/skein/skein/internal/sources/runner"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
	"github.com/skein/skein/internal/testkit/agentmailtest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

var quiet = slog.New(slog.DiscardHandler)

// join returns the membership of a daemon that stops with the test.
func join(t *testing.T, s *graph.Store) *lease.Member {
	m := lease.Join(t.Context(), (*store.Handle)(s).System(), lease.Options{Address: "test", Log: quiet})
	t.Cleanup(m.Leave)
	return m
}

func intakeOf(t *testing.T, c graphtest.Collection) *intake {
	return newIntake(c.Store, join(t, c.Store), runner.Source{Name: c.Name(), Collection: c.Name()}, func(*connectors.Batch) {}, quiet)
}

func TestWaitingWritesShareAFlush(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		g := grouper[int]{size: func(int) int { return 1 }, flush: func(_ context.Context, _ string, items []int) error {
			sizes = append(sizes, len(items))
			<-time.After(time.Second)
			return nil
		}}
		var writers sync.WaitGroup
		for i := range 2 + maxGroup {
			writers.Go(func() {
				if err := g.write(t.Context(), "key", i); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		writers.Wait()
		if !slices.Equal(sizes, []int{1, maxGroup, 1}) {
			t.Errorf("flushed %v", sizes)
		}
	})
}

func TestAStalledStoreAnswersBeforeTheSenderGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := grouper[int]{size: func(int) int { return 1 }, flush: func(context.Context, string, []int) error { <-t.Context().Done(); return nil }}
		if began := time.Now(); g.write(t.Context(), "key", 1) == nil || time.Since(began) >= 15*time.Second {
			t.Errorf("no error after %v", time.Since(began))
		}
	})
}

func TestAStoreThatIsDownAnswers503(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		t.Setenv("SECRET", agentmailtest.Secret)
		webhook := &sources.Webhook{Webhook: sourcetype.Webhook{Receiver: push.Receiver{}, Secret: sourcetype.Secret{Variable: "SECRET"}}}
		in := intakeOf(t, s.NewCollection(t))
		handler := in.handler(webhook)
		in.member.Leave()
		s.Close()

		const body = `{"message_id":"a","text":"Hello"}`
		request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
		response := httptest.NewRecorder()
		request.Header = agentmailtest.Sign(agentmailtest.Secret, "id", time.Now(), []byte(body))
		handler.ServeHTTP(response, request)
		if response.Code != http.StatusServiceUnavailable {
			t.Errorf("status %d: %s", response.Code, response.Body)
		}
	})
}

type fetcherFunc func(connectors.Item) (connectors.Batch, error)

func (f fetcherFunc) Fetch(_ context.Context, item connectors.Item) (connectors.Batch, error) {
	return f(item)
}

func TestAnItemThatCannotBeFetchedHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db")).NewCollection(t)
		in := intakeOf(t, c)
		ctx, stop := context.WithCancel(t.Context())
		var fetching sync.WaitGroup
		fetching.Go(func() {
			in.fetchItems(ctx, fetcherFunc(func(item connectors.Item) (connectors.Batch, error) {
				err := map[string]error{"down": context.DeadlineExceeded, "gone": connectors.Permanent(http.ErrMissingFile)}[item.ProviderID]
				return connectors.Batch{Messages: []connectors.Message{graphtest.Mail(item.ProviderID, "text")}}, err
			}))
		})
		if err := in.commit(ctx, connectors.Event{Fetch: []connectors.Item{{ProviderID: "down"}, {ProviderID: "gone"}, {ProviderID: "fine"}}}); err != nil {
			t.Fatal(err)
		}
		<-time.After(time.Hour)
		stop()
		fetching.Wait()

		rejects, _ := lookup.Rejects(t.Context(), c)
		jobs, _ := store.Scan[job](t.Context(), in.system, model.FetchRecord, in.jobPrefix())
		if c.Now().Messages != 1 || len(rejects) != 1 || len(jobs) != 1 || jobs[0].Item.ProviderID != "down" {
			t.Errorf("%d messages, rejects %v, jobs %v", c.Now().Messages, rejects, jobs)
		}
	})
}

func TestTheHolderFetchesForOtherDaemonsAndForDeadOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db")).NewCollection(t)
		var fetched sync.Map
		start := func(name string) (*intake, func()) {
			in := intakeOf(t, c)
			ctx, cancel := context.WithCancel(t.Context())
			var fetching sync.WaitGroup
			fetching.Go(func() {
				in.fetchItems(ctx, fetcherFunc(func(item connectors.Item) (connectors.Batch, error) {
					if name == "first" && item.ProviderID == "left" {
						return connectors.Batch{}, context.DeadlineExceeded
					}
					if _, again := fetched.LoadOrStore(item.ProviderID, name); again {
						t.Errorf("%s was fetched twice", item.ProviderID)
					}
					return connectors.Batch{}, nil
				}))
			})
			synctest.Wait()
			return in, func() { cancel(); fetching.Wait() }
		}
		wantFetched := func(item string, by any) {
			t.Helper()
			<-time.After(3 * time.Second)
			if got, _ := fetched.Load(item); got != by {
				t.Errorf("%s was fetched by %v, want %v", item, got, by)
			}
		}
		_, stopFirst := start("first")
		second, stopSecond := start("second")
		defer stopSecond()
		if err := second.commit(t.Context(), connectors.Event{Fetch: []connectors.Item{{ProviderID: "told"}, {ProviderID: "left"}}}); err != nil {
			t.Fatal(err)
		}
		wantFetched("told", "first")
		wantFetched("left", nil)
		stopFirst()
		wantFetched("left", "second")
	})
}
