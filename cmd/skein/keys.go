package main

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/service"
)

func (a *app) keysCommand() *cobra.Command {
	return parentCommand("keys", "Create, list and revoke agents' keys", "create, list or revoke",
		a.createKeyCommand(), a.listKeysCommand(), a.revokeKeyCommand())
}

func (a *app) createKeyCommand() *cobra.Command {
	var (
		request service.KeyRequest
		role    string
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
			request.Agent = names[0]
			further := request.Grants
			request.Grants = nil
			request.Grant(a.operator.Collection(), role)
			request.Grants = append(request.Grants, further...)
			return a.createKey(ctx, request)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&role, "role", "read", "read, write (also remember, ingest and sync) or admin (also govern, and keys)")
	flags.Func("also", "a further `collection=role`", func(value string) error {
		i := strings.LastIndex(value, "=")
		if i < 0 {
			return errors.New("write it as collection=role")
		}
		request.Grant(value[:i], value[i+1:])
		return nil
	})
	flags.Func("only", "narrow it to the mail that this `address` or domain sent or received", func(value string) error {
		if value == "" {
			return errors.New("it is empty") // An unset variable must not give the whole inbox.
		}
		request.Only = value
		return nil
	})
	timeFlag(flags, &request.Expires, "expires", futureTime, "end it after a `time` such as 24h or 90d, or on a date")
	flags.StringVar((*string)(&request.Trust), "trust", "",
		"the highest `authority` of its memories: casual, normal (default) or approved (an admin's default)")
	flags.BoolVar(&request.Vault, "vault", false, "let it read and write memories of the type vault")
	flags.IntVar(&request.Rate, "rate", service.DefaultKeyRate, "most requests a minute")
	return cmd
}

func (a *app) createKey(ctx context.Context, request service.KeyRequest) error {
	known, err := a.operator.Collections(ctx)
	if err != nil {
		return err
	}
	key, err := a.operator.CreateKey(ctx, request)
	if err != nil {
		return asUsageError(err)
	}
	for _, grant := range key.Grants {
		a.noteIfNew(grant.Collection, known)
	}
	return a.print(key, func(p *printer) {
		terms := key.Reach()
		if !key.Expires.IsZero() {
			terms += ", until " + minute(key.Expires)
		}
		notef("Key %s for %s: %s. It is shown this once.", key.ID, key.Agent, terms)
		p.linef("%s", key.Secret)
	})
}

func (a *app) listKeysCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the keys of all collections",
		Example: "  skein keys list",
		Args:    noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			list, err := a.operator.Keys(ctx, everything)
			if err != nil {
				return err
			}
			return a.print(list, func(p *printer) { p.keys(list) })
		}),
	}
}

func (p *printer) keys(list *service.KeyList) {
	var rows [][]string
	for _, k := range list.Keys {
		ends := moment(cmp.Or(k.Revoked, k.Expires), "never")
		if !k.Live(time.Now()) {
			ends += " (ended)"
		}
		rows = append(rows, []string{k.ID, k.Agent, moment(k.Created, ""), ends, k.Reach()})
	}
	p.table([]string{"ID", "AGENT", "CREATED", "ENDS", "REACH"}, rows)
}

func (a *app) revokeKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke ID",
		Short:   "End a key at once",
		Example: "  skein keys revoke 3f9a1c0b7d2e4a61",
		Args:    needs(1, 1, "one key's id"),
		RunE: a.withCollection(func(ctx context.Context, ids []string) error {
			done, err := a.operator.RevokeKey(ctx, ids[0])
			if err != nil {
				return err
			}
			return a.print(done, func(p *printer) { p.linef("Revoked %s.", done.Revoked) })
		}),
	}
}
