// Package daemon keeps a store current: it runs the sources, takes their webhooks,
// makes the vectors and serves agents.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/access"
	"github.com/skein/skein/internal/api"
	"github.com/skein/skein/internal/audit"
	"github.com/skein/skein/internal/embedder"
	"github.com/skein/skein/internal/lease"
	"github.com/skein/skein/internal/pace"
	"github.com/skein/skein/internal/runner"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/webhook"
)

const (
	headerTimeout = 10 * time.Second
	// bodyTimeout lets the largest body through at about a megabyte a second.
	bodyTimeout = time.Minute
	// stopTimeout is longer than commitTimeout, so that requests under way get their answer.
	stopTimeout = 12 * time.Second
)

// A Source is synced if it has a Connector, and takes webhooks if it has WebhookSecrets.
type Source struct {
	runner.Source
	Receiver       connectors.Receiver
	WebhookSecrets func() ([]string, error)
	WebhookScheme  webhook.Scheme
}

// A Daemon serves one store.
type Daemon struct {
	Store   *graph.Store
	Sources []Source
	// Embedder returns the model. NoEmbed uses it for searches alone, and leaves the
	// backlog to another process.
	Embedder func(context.Context) (embedder.Embedder, error)
	NoEmbed  bool
	// Decoder reads the messages that come through the API.
	Decoder connectors.Receiver
	Hosts   api.Hosts
	// Lease is how long the daemon may be silent before others take its work. Zero means the default.
	Lease time.Duration
	Log   *slog.Logger
}

// Serve works until ctx ends, and then finishes the requests that it has begun.
func (d *Daemon) Serve(ctx context.Context, listener net.Listener) error {
	member := lease.Join(ctx, (*store.Handle)(d.Store).System(), lease.Options{Length: d.Lease, Address: listener.Addr().String(), Log: d.Log})
	defer member.Leave()
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()

	vectors := newVectorWorker((*store.Handle)(d.Store), member, d.Embedder, d.Log)
	ctx = pace.Background(ctx, vectors.requests.recent)
	if !d.NoEmbed {
		background.Go(func() { vectors.work(ctx) })
		background.Go(func() { vectors.succeed(ctx) })
	}
	background.Go(func() { d.keepUp(ctx, member) })
	webhooks := http.NewServeMux()
	for _, s := range d.Sources {
		if s.WebhookSecrets != nil {
			in := newIntake(d.Store, member, s.Source, vectors.notice, d.Log.With("source", s.Name))
			webhooks.Handle("/webhooks/"+s.Name, s.handler(in))
			background.Go(func() { in.report(ctx) })
			if fetcher, ok := s.Receiver.(connectors.Fetcher); ok {
				background.Go(func() { in.fetchItems(ctx, fetcher) })
			}
		}
		if s.Connector != nil {
			r := &runner.Runner{Source: s.Source, Store: d.Store, Member: member, Log: d.Log, Committed: vectors.notice}
			background.Go(func() { r.Serve(ctx) })
		}
	}

	service := &access.Service{
		Store: d.Store, Reads: &audit.ReadLog{System: (*store.Handle)(d.Store).System()}, Embedder: vectors.open, Decoder: d.Decoder, Committed: vectors.notice,
		Wake: func(source, part string) bool { return runner.Wake(member, source, part) },
	}
	routes := d.routes(service, webhooks)
	// The log of reads outlives the last request.
	logCtx, endLog := context.WithCancel(context.WithoutCancel(ctx))
	logged := make(chan error, 1)
	go func() { logged <- service.Reads.Run(logCtx, d.Log) }()
	err := d.serveHTTP(ctx, listener, d.monitored(vectors.requests.of(routes)))
	endLog()
	return errors.Join(err, <-logged)
}

// handler answers 503 for a source that is set up wrongly, so that its sender
// keeps the events until that is mended.
func (s Source) handler(in *intake) http.Handler {
	secrets, err := s.WebhookSecrets()
	if err == nil {
		var handler http.Handler
		if handler, err = webhook.NewHandler(webhook.Options{Scheme: s.WebhookScheme, Secrets: secrets, Receiver: s.Receiver, Commit: in.commit, Log: in.log}); err == nil {
			return handler
		}
	}
	in.log.Error("cannot take webhooks", "error", err)
	in.health.broken(err)
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		in.log.Error("cannot take webhooks", "error", err)
		http.Error(w, "the source is set up wrongly; the daemon's log says how", http.StatusServiceUnavailable)
	})
}

func (d *Daemon) serveHTTP(ctx context.Context, listener net.Listener, routes http.Handler) error {
	server := &http.Server{
		Handler: routes, ErrorLog: slog.NewLogLogger(d.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: bodyTimeout, WriteTimeout: bodyTimeout + stopTimeout, MaxHeaderBytes: 64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	d.Log.Info("listening", "address", listener.Addr().String(), "sources", len(d.Sources))
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	d.Log.Info("stopping")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close() // What is left has not been acknowledged, and will be sent again.
}
