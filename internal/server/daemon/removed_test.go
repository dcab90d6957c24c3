package daemon

import (
	"context"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/internal/sources"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/sources/runner"
	"github.com/skein/skein/internal/store/lease"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestASourceIsMarkedRemovedOnceNobodyServesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db")).NewCollection(t)
		config := sources.ConfigFile{Path: "/etc/skein.toml", Sources: []string{"not served here"}, Collections: []string{"ours"}}
		d := &Daemon{Store: c.Store, Log: quiet, Config: config}
		err := journal.Save(t.Context(), d.handle().System(), journal.Entry{Parts: []journal.Part{
			{Source: "gone", Config: config.Digest()},
			{Source: "gone, and never served", Collection: "ours"},
			{Source: "not served here", Config: config.Digest()},
			{Source: "old daemon's", Config: config.Digest()},
			{Source: "another file's", Collection: "ours", Config: "other"},
			{Source: "another command's", Collection: "theirs"},
		}})
		if err != nil {
			t.Fatal(err)
		}
		expectRemoved := func(want ...string) {
			t.Helper()
			<-time.After(time.Minute)
			parts, err := journal.Parts(t.Context(), d.handle().System(), "")
			var got []string
			for _, p := range parts {
				if p.Removed {
					got = append(got, p.Source)
				}
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("removed: %q, %v; want %q", got, err, want)
			}
		}

		// Other daemons, with other sources under the same path, poll one source and take the webhooks of another.
		other := join(t, c.Store)
		oldCtx, stopOld := context.WithCancel(t.Context())
		go func() {
			_ = other.Run(oldCtx, "source/old daemon's", func(ctx context.Context, _ *lease.Lease) { <-ctx.Done() })
		}()
		go newIntake(c.Store, other, runner.Source{Name: "other's webhooks", Config: config.Digest()}, nil, quiet).report(t.Context())
		expectRemoved()

		go d.markRemovedSources(t.Context())
		expectRemoved("gone", "gone, and never served")
		stopOld()
		expectRemoved("gone", "gone, and never served", "old daemon's")
	})
}
