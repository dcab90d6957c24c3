package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/provider"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/ops/config"
	"github.com/skein/skein/internal/sources"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// OperatorName is the operator's name as an agent, and in the audit log.
const OperatorName = audit.Local

// An Operator is the session of the command line, whose user can open the store's files anyway.
//
// It has every right in one collection, and governs the keys of all. The audit log names its
// writes "local". Its reads are not logged, limited in rate or time, or cut into pages. They reach what
// belongs to any user, until [Session.For] chooses.
type Operator struct {
	*Session
	collection store.Collection
	config     *config.Config
	log        *slog.Logger
	retrievers *sources.Retrievers
	// scratch is the folder of the empty store that stands in for a missing one in a dry run.
	scratch string
}

// OperatorOptions say what [OpenOperator] opens.
type OperatorOptions struct {
	Config *config.Config
	// Location is a SQLite file or a Neo4j URL.
	Location   string
	Collection string
	Log        *slog.Logger

	// Create makes the store if there is none.
	Create bool
	// OverwriteEmptyFile lets Create use a file of 0 bytes. Such a file may have held a store, and a
	// new one in its place would lack the keys and tombstones, so only a restore should set this.
	OverwriteEmptyFile bool
	// DryRun makes Create use a temporary store, which Close removes.
	DryRun bool

	// OnDownload is called while the model is being fetched, and AfterDownload when it is open.
	OnDownload    func(done, total int64)
	AfterDownload func()
}

// OpenOperator opens a store for the command line. The model is opened when it is first needed.
// If there is no store, and none is to be made, the error is a [graph.MissingError].
func OpenOperator(ctx context.Context, options OperatorOptions) (*Operator, error) {
	if err := store.CheckName(options.Collection); err != nil {
		return nil, err
	}
	o := &Operator{config: options.Config, log: options.Log, retrievers: options.retrievers()}
	opened, err := o.openStore(ctx, options)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(o.scratch))
	}
	svc := &Service{Store: opened}
	svc.Embedder, svc.ThreadEmbedder = options.models()
	svc.Originals.Open = o.retrievers.Open
	svc.Reads = &audit.ReadLog{System: svc.handle().System()}
	o.Session = svc.newSession(&keys.Key{Terms: keys.Terms{
		Agent:  OperatorName,
		Grants: []keys.Grant{{Collection: options.Collection, Role: keys.Admin}},
		Trust:  model.Approved,
		Vault:  true,
	}})
	o.operator = true
	o.users.all = true
	o.collection, err = svc.handle().Collection(options.Collection)
	if err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

func (o *Operator) openStore(ctx context.Context, options OperatorOptions) (*graph.Store, error) {
	opened, err := openExisting(ctx, options.Location)
	missing, isMissing := errors.AsType[*graph.MissingError](err)
	if !isMissing || !options.Create || missing.EmptyFile && !options.OverwriteEmptyFile {
		return opened, err
	}
	if !options.DryRun {
		return graph.Open(ctx, options.Location)
	}
	o.scratch, err = os.MkdirTemp("", "skein-")
	if err != nil {
		return nil, err
	}
	return graph.Open(ctx, filepath.Join(o.scratch, "empty.db"))
}

// openExisting gives an empty file a second to fill, since another process may just be making the store.
func openExisting(ctx context.Context, location string) (*graph.Store, error) {
	retries := backoff.WithMaxRetries(backoff.NewConstantBackOff(50*time.Millisecond), 20)
	return backoff.RetryWithData(func() (*graph.Store, error) {
		opened, err := graph.OpenExisting(ctx, location)
		if missing, ok := errors.AsType[*graph.MissingError](err); ok && missing.EmptyFile {
			return nil, err
		}
		return opened, backoff.Permanent(err)
	}, backoff.WithContext(retries, ctx))
}

// models returns the openers of the models for chunks and for threads.
func (options OperatorOptions) models() (chunks, threads embedder.Opener) {
	ofChunks := options.Config.Embedding.Options("", options.OnDownload)
	chunks = options.opener(ofChunks)
	ofThreads, isAnother := ofChunks.ForThreads()
	if !isAnother {
		return chunks, chunks
	}
	return chunks, provider.OnlyIfCached(ofThreads, options.opener(ofThreads))
}

// opener reads the server's key only once the model is needed.
func (options OperatorOptions) opener(which provider.Options) embedder.Opener {
	return provider.Lazy(func(ctx context.Context) (_ embedder.Embedder, err error) {
		which.APIKey, err = options.Config.Embedding.APIKey()
		if err != nil {
			return nil, err
		}
		if options.AfterDownload != nil && which.NeedsDownload() {
			defer options.AfterDownload()
		}
		return provider.Open(ctx, which)
	})
}

func (options OperatorOptions) retrievers() *sources.Retrievers {
	find := func(name string) *sources.Settings {
		chosen, err := options.Config.Choose(name)
		if err != nil {
			return nil
		}
		return chosen[0]
	}
	log := cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	shared := sources.Options{Collection: options.Collection, Store: options.Location, Log: log}
	return &sources.Retrievers{Find: find, Options: shared}
}

// Close closes the store, and the sources that downloads have opened.
func (o *Operator) Close() error {
	o.retrievers.Close()
	return errors.Join(o.service.Store.Close(), os.RemoveAll(o.scratch)) // RemoveAll does nothing for "".
}

// Service returns the service of the operator's store, in which agents can open sessions of their own.
func (o *Operator) Service() *Service { return o.service }

// Collection returns the name of the operator's collection.
func (o *Operator) Collection() string { return o.collection.Name() }

// AsAgent returns a session that recalls the private memories of the named agent instead of the operator's own.
func (o *Operator) AsAgent(name string) *Session {
	key := o.Key()
	key.Agent = name
	session := *o.Session
	session.key = &key
	return &session
}

// ResumeInterrupted finishes the forgets and rollbacks that a crash has left in the collection.
// If the same command is repeated, its reports begin with these.
func (o *Operator) ResumeInterrupted(ctx context.Context) ([]forget.Report, error) {
	reports, err := forget.Resume(ctx, o.handle(), o.collection)
	o.resumed = reports
	return reports, err
}

// CheckCollectionName returns a mistake unless name can name a collection.
func CheckCollectionName(name string) error { return invalid(store.CheckName(name)) }

// An UnknownCollectionError says that a store has no collection of some name.
type UnknownCollectionError struct {
	Name string
	// Known are the collections that it does have.
	Known []string
}

func (e *UnknownCollectionError) Error() string {
	return fmt.Sprintf("there is no collection %q", e.Name)
}

// CheckCollection returns an [UnknownCollectionError] unless the operator's collection has been
// written to or has a key. In a store without collections, the config's default passes too.
func (o *Operator) CheckCollection(ctx context.Context) error {
	state, err := o.collection.State(ctx)
	if err != nil || state.Revision > 0 {
		return err
	}
	known, err := o.Collections(ctx)
	if err != nil {
		return err
	}
	name := o.Collection()
	if slices.Contains(known, name) || len(known) == 0 && name == o.config.Collection {
		return nil
	}
	return &UnknownCollectionError{Name: name, Known: known}
}

// Collections returns the sorted names of all collections.
func (o *Operator) Collections(ctx context.Context) ([]string, error) { return o.allCollections(ctx) }
