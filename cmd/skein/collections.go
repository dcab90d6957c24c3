package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/service"
)

func (a *app) collectionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "collections",
		Short:   "List the store's collections",
		Long:    "Collections lists all of them, or the one that --collection names, with their messages\nand the chunks that await a vector.",
		Example: "  skein collections",
		Args:    noArguments,
	}
	cmd.RunE = a.withCollection(func(ctx context.Context, _ []string) error {
		request := everything
		if cmd.Flags().Changed("collection") {
			request.Collection = a.operator.Collection()
		}
		list, err := a.operator.ListCollections(ctx, request)
		if err != nil {
			return err
		}
		return a.print(list, func(p *printer) { p.collections(list.Collections) })
	})
	return cmd
}

func (p *printer) collections(collections []service.CollectionSummary) {
	if len(collections) == 0 {
		notef("The store has no collections yet; `skein import` or `skein sync` starts one.")
		return
	}
	var rows [][]string
	for _, c := range collections {
		origin := "-"
		if c.Prefix != "" {
			origin = day(c.Created) + " under " + c.Prefix
		}
		rows = append(rows, []string{c.Collection, strconv.Itoa(c.Messages), strconv.Itoa(c.Pending), origin})
	}
	p.table([]string{"COLLECTION", "MESSAGES", "TO EMBED", "PROVISIONED"}, rows)
}

// noteIfProvisioned warns an operator who takes a name for a new one that a provisioning key was there first.
func (a *app) noteIfProvisioned(ctx context.Context) error {
	name := a.operator.Collection()
	prefix, err := a.operator.ProvisionedUnder(ctx, name)
	if err != nil {
		return err
	}
	if prefix != "" {
		notef("The collection %q was provisioned, so a key with the prefix %q can make keys for it.", name, prefix)
	}
	return nil
}

// notePrefix says what becomes of the collections that a new provisioning key finds under its prefix.
func (a *app) notePrefix(ctx context.Context, prefix string) error {
	list, err := a.operator.ListCollections(ctx, everything)
	if err != nil {
		return err
	}
	var inherited, others []string
	for _, c := range list.Collections {
		if c.Prefix == prefix {
			inherited = append(inherited, c.Collection)
		} else if strings.HasPrefix(c.Collection, prefix) {
			others = append(others, c.Collection)
		}
	}
	if len(inherited) > 0 {
		notef("The key also manages what earlier keys created under its prefix: %s.", listClosest(prefix, inherited))
	}
	if len(others) > 0 {
		notef("The key cannot reach %s, but can learn that such a name is taken.", listClosest(prefix, others))
	}
	return nil
}
