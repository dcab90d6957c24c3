package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/store/audit"
)

var localActor = audit.Actor{By: audit.Local}

func (a *app) keysCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "keys", Short: "Create, list and revoke agents' keys", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("keys takes create, list or revoke") },
	}
	cmd.AddCommand(a.createKeyCommand(), a.listKeysCommand(), &cobra.Command{
		Use: "revoke ID", Short: "End a key at once", Example: "  skein keys revoke 3f9a1c0b7d2e4a61", Args: needs(1, 1, "one key's id"),
		RunE: a.withCollection(func(ctx context.Context, ids []string) error {
			if err := keys.Revoke(ctx, a.handle().System(), localActor, ids[0]); err != nil {
				return err
			}
			return a.print(map[string]string{"revoked": ids[0]}, func(p *printer) { p.linef("Revoked %s.", ids[0]) })
		}),
	})
	return cmd
}

func (a *app) createKeyCommand() *cobra.Command {
	var (
		terms keys.Terms
		role  string
	)
	cmd := &cobra.Command{
		Use:   "create AGENT",
		Short: "Make a key, and show it once",
		Long:  "Create makes a key for --collection, and for any others named with --also. It works\nat once, with no restart. Only its hash is kept.",
		Example: `  skein keys create support --collection acme --role read
  skein keys create replies --role read --only bob@example.com --expires 24h
  skein keys create ops --collection acme --role admin --also handbook=read`,
		Args: needs(1, 1, "the agent's name"),
		RunE: a.withCollection(func(ctx context.Context, names []string) error {
			terms.Agent = names[0]
			terms.Grants = append([]keys.Grant{{Collection: a.collection.Name(), Role: keys.Role(role)}}, terms.Grants...)
			if err := terms.Check(time.Now()); err != nil {
				a.started = false
				return err
			}
			known, err := a.knownCollections(ctx)
			if err != nil {
				return err
			}
			key, secret, err := keys.Create(ctx, a.handle().System(), localActor, terms)
			if err != nil {
				return err
			}
			for _, grant := range key.Grants {
				a.noteIfNew(grant.Collection, known)
			}
			return a.print(service.NewKey{Secret: secret, Key: *key}, func(p *printer) {
				notef("Key %s for %s: %s. It is shown this once.", key.ID, key.Agent, reach(key))
				p.linef("%s", secret)
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&role, "role", string(keys.Read), "read, write (also remember, ingest and sync) or admin (also govern, and keys)")
	flags.Func("also", "a further `collection=role`", func(value string) error {
		i := strings.LastIndex(value, "=")
		if i < 0 {
			return errors.New("write it as collection=role")
		}
		terms.Grants = append(terms.Grants, keys.Grant{Collection: value[:i], Role: keys.Role(value[i+1:])})
		return nil
	})
	flags.Func("only", "narrow it to the mail that this `address` or domain sent or received", func(value string) error {
		terms.Only = value
		if value == "" {
			return errors.New("it is empty") // An unset variable must not give the whole inbox.
		}
		return nil
	})
	timeFlag(flags, &terms.Expires, "expires", +1, "end it after a `time` such as 24h or 90d, or on a date")
	flags.StringVar((*string)(&terms.Trust), "trust", "", "the highest `authority` of its memories: casual, normal (default) or approved (an admin's default)")
	flags.BoolVar(&terms.Vault, "vault", false, "let it read and write memories of the type vault")
	flags.IntVar(&terms.Rate, "rate", keys.DefaultRate, "most requests a minute")
	return cmd
}

func (a *app) listKeysCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the keys of all collections", Example: "  skein keys list", Args: noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			all, err := keys.List(ctx, a.handle().System())
			if err != nil {
				return err
			}
			return a.print(map[string]any{"keys": all}, func(p *printer) {
				var rows [][]string
				for _, k := range all {
					ends := moment(cmp.Or(k.Revoked, k.Expires), "never")
					if !k.Live(time.Now()) {
						ends += " (ended)"
					}
					rows = append(rows, []string{k.ID, k.Agent, moment(k.Created, ""), ends, reach(&k)})
				}
				p.table([]string{"ID", "AGENT", "CREATED", "ENDS", "REACH"}, rows)
			})
		}),
	}
}

func reach(k *keys.Key) string {
	var grants []string
	for _, g := range k.Grants {
		grants = append(grants, fmt.Sprintf("%s %s", g.Role, g.Collection))
	}
	if k.Only != "" {
		grants = append(grants, "only mail with "+k.Only)
	}
	return strings.Join(grants, ", ")
}
