package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skein/skein/connectors/push"
	"github.com/skein/skein/internal/config"
	"github.com/skein/skein/internal/daemon"
	"github.com/skein/skein/internal/monitor"
	"github.com/skein/skein/internal/oauth"
)

func (a *app) serveCommand() *cobra.Command {
	var (
		listen  string
		noEmbed bool
	)
	cmd := &cobra.Command{
		Use:   "serve [SOURCE...]",
		Short: "Keep the store current, and serve agents over HTTP",
		Long: `Serve syncs the config's sources, or the named ones, at once, on their schedules and
whenever they have news. It takes webhooks at POST /webhooks/SOURCE, serves agents
at /v1 and /mcp, and makes vectors in the background. Other commands work on the store meanwhile.

/healthz and /readyz need no key. /metrics takes the token in SKEIN_METRICS_TOKEN.`,
		Example:           `  skein serve --config skein.toml`,
		ValidArgsFunction: a.completeSources,
		RunE: a.withCollection(func(ctx context.Context, names []string) error {
			sources, closeSources, err := a.openSources(names)
			if err != nil {
				return err
			}
			defer closeSources()
			listener, err := a.listen(ctx, cmp.Or(listen, a.config.Listen))
			if err != nil {
				return err
			}
			d := &daemon.Daemon{
				Store: a.store, Sources: sources, Embedder: a.embedder(), NoEmbed: noEmbed, Decoder: push.Receiver{},
				Hosts: a.config.Hosts, MetricsToken: config.MetricsToken(), Lease: a.config.Lease, Log: a.logger(),
			}
			return d.Serve(ctx, listener)
		}),
	}
	cmd.Flags().StringVar(&listen, "listen", "", "`address` to listen on (SKEIN_LISTEN; default "+config.DefaultListen+")")
	cmd.Flags().BoolVar(&noEmbed, "no-embed", false, "leave the vectors to another process")
	return cmd
}

func (a *app) listen(ctx context.Context, address string) (net.Listener, error) {
	secure, err := a.config.TLS()
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	return listener, nil
}

func (a *app) logger() *slog.Logger { return monitor.NewLog(os.Stderr, a.json) }

func (a *app) loginCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "login SOURCE",
		Short:             "Sign an IMAP source in to Gmail or Microsoft 365",
		Long:              "Login gets a token for a source that has an oauth table, and keeps it in a file\nthat only you can read. A running daemon picks it up.",
		Example:           "  skein login work --config skein.toml",
		Args:              needs(1, 1, "one source's name"),
		ValidArgsFunction: a.completeSources,
		RunE: func(cmd *cobra.Command, names []string) error {
			a.started = true
			settings, err := config.Load(a.configPath)
			if err != nil {
				return err
			}
			chosen, err := settings.Choose(names...)
			if err != nil {
				return err
			}
			if chosen[0].OAuth == nil {
				return fmt.Errorf("the source %s does not sign in; give it a [sources.%[1]s.oauth] table", names[0])
			}
			options, err := oauthOptions(chosen[0])
			if err == nil {
				err = oauth.Login(cmd.Context(), options, os.Stderr)
			}
			if err != nil {
				return err
			}
			return a.print(map[string]string{"token_file": options.TokenFile}, func(p *printer) { p.linef("Signed in. The token is in %s.", options.TokenFile) })
		},
	}
}

func (a *app) completeSources(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if settings, err := config.Load(a.configPath); err == nil {
		names = slices.Sorted(maps.Keys(settings.Sources))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
