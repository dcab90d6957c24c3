package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/ops/config"
	"github.com/skein/skein/internal/service"
)

// An app holds the flags that every command takes, and what they open.
type app struct {
	configPath, location, collectionName string
	json                                 bool
	// users is set by the commands that have [app.addUserFlags].
	users service.Users

	config   *config.Config
	store    *graph.Store
	operator *service.Operator
}

// withCollection makes a command's action, which runs with the operator's session open.
// [requirementOf] says whether the store and the collection must exist already.
func (a *app) withCollection(action func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if err := a.loadSettings(cmd); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, a.close()) }()
		if err := a.open(cmd, requirementOf(cmd)); err != nil {
			return err
		}
		return action(cmd.Context(), args)
	}
}

// loadSettings checks the flags that every command takes, and fills in the rest from the config.
func (a *app) loadSettings(cmd *cobra.Command) (err error) {
	if err := refuseEmpty(cmd, "config", "store"); err != nil {
		return usageError{err}
	}
	// An empty shell variable must not send one customer's mail to the default collection.
	if cmd.Flags().Changed("collection") {
		if err := service.CheckCollectionName(a.collectionName); err != nil {
			return usageError{err}
		}
	}
	a.config, err = config.Load(a.configPath)
	if err != nil {
		return err
	}
	return a.chooseStore()
}

// chooseStore sets the store's location: that of the flag, or else the config's, or else the default.
func (a *app) chooseStore() (err error) {
	a.location = cmp.Or(a.location, a.config.Store)
	if a.location == "" {
		a.location, err = config.DefaultStore()
	}
	return err
}

// open opens the operator's session, and warns if the collection is not in order.
func (a *app) open(cmd *cobra.Command, required requirement) error {
	ctx := cmd.Context()
	isRestore := cmd.Name() == "restore"
	download := newBytesProgress("Fetching the model")
	operator, err := service.OpenOperator(ctx, service.OperatorOptions{
		Config:             a.config,
		Location:           a.location,
		Collection:         a.defaultCollection(),
		Log:                a.logger(),
		Create:             required == needsNothing,
		OverwriteEmptyFile: isRestore,
		DryRun:             isOn(cmd, "dry-run"),
		OnDownload:         download.update,
		AfterDownload:      download.clear,
	})
	if err != nil {
		return explainMissing(err, a.location)
	}
	a.operator = operator
	a.store = operator.Service().Store
	if err := a.chooseUsers(cmd); err != nil {
		return err
	}

	if required == needsCollection {
		if err := operator.CheckCollection(ctx); err != nil {
			return explainMissing(err, a.location)
		}
	}
	if required == needsNothing {
		if err := a.noteIfProvisioned(ctx); err != nil {
			return err
		}
	}
	if cmd.Name() != "serve" { // A daemon does this in the background, under a lease.
		a.resumeInterrupted(ctx)
	}
	if isRestore { // It may be about to finish the copy that the notice would warn of.
		return nil
	}
	notice, err := operator.Notice(ctx, "")
	if err != nil {
		return err
	}
	if notice != "" {
		notef("Note that %s.", notice)
	}
	return nil
}

// resumeInterrupted keeps a command from showing what an interrupted one was to forget. If that
// cannot be finished now, as on a full disk, the command goes on.
func (a *app) resumeInterrupted(ctx context.Context) {
	reports, err := a.operator.ResumeInterrupted(ctx)
	for _, r := range reports {
		notef("Finished an interrupted %s.", r.Action)
	}
	if err != nil {
		notef("Cannot yet %s.", err)
	}
}

func (a *app) close() error {
	if a.operator == nil {
		return nil
	}
	return a.operator.Close()
}

// noteIfEmpty says so if the collection has no messages, and reports whether it did.
func (a *app) noteIfEmpty(ctx context.Context) bool {
	messages, err := a.operator.MessageCount(ctx)
	if err != nil || messages > 0 {
		return false
	}
	notef("The collection %q in %s has no messages; `skein import` adds mail.", a.operator.Collection(), a.location)
	return true
}

// everything asks the service for a whole list.
var everything = service.Request{Limit: service.All}
