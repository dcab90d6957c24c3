package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/provider"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/ops/config"
	"github.com/skein/skein/internal/ops/transfer"
	"github.com/skein/skein/internal/store"
)

// An app holds the flags that every command takes, and what they open.
type app struct {
	configPath, location, collectionName string
	json                                 bool

	// started is set once the command line is found to be right.
	started    bool
	config     *config.Config
	store      *graph.Store
	collection store.Collection
	model      func(context.Context) (embedder.Embedder, error)
	// scratch is the folder of the empty store that stands in for a missing one in a dry run.
	scratch string
	// notice says why answers about the collection may be incomplete, if they may.
	notice string
	// resumed reports on what a crash had left unfinished.
	resumed []forget.Report
}

// withCollection makes a command's action, which runs with the collection open.
// [requirementOf] says whether the store and the collection must exist already.
func (a *app) withCollection(action func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if err := a.loadSettings(cmd); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, a.closeStore()) }()
		if err := a.openCollection(cmd, requirementOf(cmd)); err != nil {
			return err
		}
		return action(cmd.Context(), args)
	}
}

// loadSettings checks the flags that every command takes, and fills in the rest from the config.
func (a *app) loadSettings(cmd *cobra.Command) (err error) {
	if err := refuseEmpty(cmd, "config", "store"); err != nil {
		return err
	}
	// An empty shell variable must not send one customer's mail to the default.
	if cmd.Flags().Changed("collection") {
		if err := store.CheckName(a.collectionName); err != nil {
			return err
		}
	}
	a.started = true
	if a.config, err = config.Load(a.configPath); err != nil {
		return err
	}
	a.location = cmp.Or(a.location, a.config.Store)
	if a.location == "" {
		a.location, err = config.DefaultStore()
	}
	return err
}

func (a *app) openCollection(cmd *cobra.Command, required requirement) (err error) {
	if err := a.openStore(cmd, required); err != nil {
		return err
	}
	if a.collection, err = a.handle().Collection(cmp.Or(a.collectionName, a.config.Collection)); err != nil {
		return err
	}
	if required == needsCollection {
		if err := a.checkCollection(cmd.Context()); err != nil {
			return err
		}
	}
	if cmd.Name() != "serve" { // A daemon does this in the background, under a lease.
		a.resume(cmd.Context())
	}
	if cmd.Name() == "restore" { // It may be the one that finishes the copy.
		return nil
	}
	return a.noteIfUnfinished(cmd.Context())
}

// noteIfUnfinished keeps half a copy from passing for the whole collection.
func (a *app) noteIfUnfinished(ctx context.Context) error {
	unfinished, err := transfer.IsUnfinished(ctx, a.collection)
	if unfinished {
		a.notice = transfer.UnfinishedNotice
		notef("Note that %s.", a.notice)
	}
	return err
}

func (a *app) openStore(cmd *cobra.Command, required requirement) (err error) {
	a.store, err = openExisting(cmd.Context(), a.location)
	missing, ok := errors.AsType[*graph.MissingError](err)
	if !ok {
		return err
	}
	// An empty file may have held a store. A new one in its place would lack its keys,
	// and a sync would bring back what it had forgotten.
	if required != needsNothing || missing.EmptyFile && cmd.Name() != "restore" {
		return explainMissingStore(missing, a.location)
	}
	location := a.location
	if isOn(cmd, "dry-run") {
		if a.scratch, err = os.MkdirTemp("", "skein-"); err != nil {
			return err
		}
		location = filepath.Join(a.scratch, "empty.db")
	}
	a.store, err = graph.Open(cmd.Context(), location)
	return err
}

func (a *app) closeStore() (err error) {
	if a.store != nil {
		err = a.store.Close()
	}
	if a.scratch != "" {
		err = errors.Join(err, os.RemoveAll(a.scratch))
	}
	return err
}

func (a *app) handle() *store.Handle { return (*store.Handle)(a.store) }

func (a *app) embedder() func(context.Context) (embedder.Embedder, error) {
	if a.model == nil {
		a.model = provider.Lazy(a.openEmbedder)
	}
	return a.model
}

func (a *app) openEmbedder(ctx context.Context) (embedder.Embedder, error) {
	settings := a.config.Embedding
	key, err := settings.APIKey()
	if err != nil {
		return nil, err
	}
	bar := newBytesProgress("Fetching the model")
	defer bar.clear()
	return provider.Open(ctx, provider.Options{Model: settings.Model, URL: settings.URL, APIKey: key, Progress: bar.update})
}

// noteIfEmpty says why a collection without messages has no result.
func (a *app) noteIfEmpty(ctx context.Context) bool {
	state, err := a.collection.State(ctx)
	if err != nil || state.Messages > 0 {
		return false
	}
	notef("The collection %q in %s is empty; `skein import` adds mail.", a.collection.Name(), a.location)
	return true
}

// needs accepts from least to most arguments, and otherwise says what is wanted.
func needs(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return errors.New(cmd.Name() + " takes " + what)
		}
		return nil
	}
}

var noArguments = needs(0, 0, "no arguments")
