package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/cenkalti/backoff/v4"
	"github.com/spf13/cobra"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/ops/config"
)

// A requirement says what must exist before a command runs. It turns a mistyped
// name into an error instead of an empty answer.
type requirement int

const (
	needsCollection requirement = iota
	needsStore
	// needsNothing is for the commands that add data. They create what is missing.
	needsNothing
)

func requirementOf(cmd *cobra.Command) requirement {
	switch strings.TrimPrefix(cmd.CommandPath(), "skein ") {
	case "import", "sync", "serve", "remember", "restore", "policy set", "keys create":
		return needsNothing
	case "keys list", "keys revoke", "runs":
		return needsStore
	case "backup", "migrate":
		if !cmd.Flags().Changed("collection") {
			return needsStore
		}
	}
	if isOn(cmd, "all-collections") || isOn(cmd, "keys") {
		return needsStore
	}
	return needsCollection
}

// isOn reports whether the command has a boolean flag of this name, and it is set.
func isOn(cmd *cobra.Command, flag string) bool {
	on, err := cmd.Flags().GetBool(flag)
	return err == nil && on
}

// openExisting gives an empty file a second to fill, since another process may just be making the store.
func openExisting(ctx context.Context, location string) (*graph.Store, error) {
	retries := backoff.WithMaxRetries(backoff.NewConstantBackOff(50*time.Millisecond), 20)
	return backoff.RetryWithData(func() (*graph.Store, error) {
		s, err := graph.OpenExisting(ctx, location)
		if missing, ok := errors.AsType[*graph.MissingError](err); ok && missing.EmptyFile {
			return nil, err
		}
		return s, backoff.Permanent(err)
	}, backoff.WithContext(retries, ctx))
}

// explainMissingStore adds the fix to the error, and names the stores that may have been meant.
func explainMissingStore(missing *graph.MissingError, location string) error {
	if missing.EmptyFile {
		return fmt.Errorf("%w; if it held one, `skein restore` brings that back from a backup; to start a new one, delete the file first", missing)
	}
	if isServer(location) {
		return fmt.Errorf("%w; correct --store or NEO4J_DATABASE, or start a store there with `skein import` or `skein sync`", missing)
	}
	if others := storesNear(location); len(others) > 0 {
		return fmt.Errorf("%w; there is %s; name one with --store, or start a new one with `skein import`", missing, listClosest(location, others))
	}
	return fmt.Errorf("%w; name another with --store, or start one with `skein import` or `skein sync`", missing)
}

func isServer(location string) bool { return strings.Contains(location, "://") }

// storesNear returns the files beside path that are named like databases, and the default store.
func storesNear(path string) []string {
	var found []string
	entries, _ := os.ReadDir(filepath.Dir(path)) // A folder that cannot be read suggests nothing.
	for _, entry := range entries {
		if slices.Contains([]string{".db", ".sqlite", ".sqlite3"}, filepath.Ext(entry.Name())) {
			found = append(found, filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	standard, _ := config.DefaultStore() // Without a home folder it is empty, and Stat fails.
	if _, err := os.Stat(standard); err == nil && !slices.Contains(found, standard) {
		found = append(found, standard)
	}
	return found
}

// An unknownCollectionError says that a store has no collection of some name.
type unknownCollectionError struct {
	name  string
	known []string
}

func (e *unknownCollectionError) Error() string {
	if len(e.known) == 0 {
		return fmt.Sprintf("there is no collection %q; the store has none yet, and `skein import` or `skein sync` starts one", e.name)
	}
	return fmt.Sprintf("there is no collection %q; the store has %s; name one with --collection", e.name, listClosest(e.name, e.known))
}

// checkCollection returns an [unknownCollectionError] unless the collection has been
// written to or has a key. In a store without collections, the default one passes.
func (a *app) checkCollection(ctx context.Context) error {
	state, err := a.collection.State(ctx)
	if err != nil || state.Revision > 0 {
		return err
	}
	known, err := a.knownCollections(ctx)
	if err != nil {
		return err
	}
	if slices.Contains(known, a.collection.Name()) || len(known) == 0 && a.collection.Name() == a.config.Collection {
		return nil
	}
	return &unknownCollectionError{a.collection.Name(), known}
}

// knownCollections returns those that have been written to, and those that only have a key so far.
func (a *app) knownCollections(ctx context.Context) ([]string, error) {
	names, err := a.handle().Collections(ctx)
	if err != nil {
		return nil, err
	}
	all, err := keys.List(ctx, a.handle().System())
	if err != nil {
		return nil, err
	}
	for _, key := range all {
		names = append(names, key.Collections(keys.Read)...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// noteIfNew shows a typo in a command that may name a collection before its first message.
// A script that sets up collections needs no such hint.
func (a *app) noteIfNew(name string, known []string) {
	if !a.json && len(known) > 0 && !slices.Contains(known, name) {
		notef("The collection %q is new; the store has %s.", name, listClosest(name, known))
	}
}

// listClosest spells up to ten names, those most like the wanted one first.
func listClosest(wanted string, names []string) string {
	const most = 10
	distance := map[string]int{}
	for _, name := range names {
		distance[name] = editDistance(wanted, name)
	}
	closest := slices.Clone(names)
	slices.SortStableFunc(closest, func(a, b string) int { return distance[a] - distance[b] })
	var quoted []string
	for _, name := range closest[:min(most, len(closest))] {
		quoted = append(quoted, strconv.Quote(name))
	}
	list := strings.Join(quoted, ", ")
	if len(names) > most {
		list += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return list
}

func editDistance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
}
