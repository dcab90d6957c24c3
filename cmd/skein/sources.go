package main

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/agentmail"
	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/connectors/imap"
	"github.com/skein/skein/connectors/push"
	"github.com/skein/skein/connectors/slack"
	"github.com/skein/skein/internal/ops/config"
	"github.com/skein/skein/internal/ops/doctor"
	"github.com/skein/skein/internal/server/daemon"
	"github.com/skein/skein/internal/sources/oauth"
	"github.com/skein/skein/internal/sources/runner"
	"github.com/skein/skein/webhook"
)

// openSources returns the named sources, or all, and a function that closes them.
// A source that cannot be set up fails each of its runs, and keeps no other from running.
func (a *app) openSources(names []string) (sources []daemon.Source, closeAll func(), _ error) {
	chosen, err := a.config.Choose(names...)
	if err != nil {
		return nil, nil, err
	}
	for _, settings := range chosen {
		s := daemon.Source{Source: runner.Source{
			Name: settings.Name, Collection: cmp.Or(settings.Collection, a.collectionName, a.config.Collection),
			Schedule: settings.Schedule, RemoveDeleted: settings.OnDelete == "remove",
		}}
		if settings.TakesWebhooks() {
			s.WebhookSecrets = settings.WebhookSecrets
		}
		if err := a.connect(&s, settings); err != nil {
			s.Connector = broken{connectors.Permanent(err)}
		}
		sources = append(sources, s)
	}
	return sources, func() {
		for _, s := range sources {
			if closer, ok := s.Connector.(io.Closer); ok {
				closer.Close()
			}
		}
	}, nil
}

func (a *app) completeSources(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if settings, err := config.Load(a.configPath); err == nil {
		names = slices.Sorted(maps.Keys(settings.Sources))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// A broken connector could not be set up, and says why at each use.
type broken struct{ err error }

var _ doctor.Prober = broken{}

func (b broken) Sync(context.Context, connectors.CursorFunc, connectors.EmitFunc) error { return b.err }

func (b broken) Probe(context.Context) (string, []string, error) { return "", nil, b.err }

// connect is the list of connectors.
func (a *app) connect(s *daemon.Source, settings *config.Source) (err error) {
	switch settings.Type {
	case "imap":
		s.Connector, err = connectIMAP(settings)
	case "agentmail":
		err = connectAgentMail(s, settings)
	case "slack":
		err = connectSlack(s, settings)
	case "files":
		s.Connector = a.watch(settings)
		err = settings.CheckOutside(a.location)
	case "webhook":
		s.Receiver = push.Receiver{}
	}
	return err
}

func (a *app) watch(s *config.Source) connectors.Connector {
	log := a.logger()
	return files.Watch(files.Options{
		Include: s.Include, DateOrder: s.DateOrder, Zone: s.Zone, Channels: s.Channels, ExcludeChannels: s.ExcludeChannels,
		Private: s.PrivateChannels, Direct: s.DirectMessages,
		Note: func(line string) { log.Warn(line, "source", s.Name) },
	}, s.Paths...)
}

func connectAgentMail(s *daemon.Source, settings *config.Source) error {
	key, keyErr := settings.APIKey()
	c, err := agentmail.New(agentmail.Options{
		APIKey: key, BaseURL: settings.BaseURL, Inboxes: settings.Inboxes, Collection: s.Collection,
		Since: settings.Since, WebSocket: settings.WebSocket && keyErr == nil, Reconcile: settings.Reconcile,
	})
	if err != nil {
		return err
	}
	if keyErr != nil {
		// Without a Fetcher, the items that events name wait for the key.
		s.Receiver = struct{ connectors.Receiver }{c}
		return keyErr
	}
	s.Receiver = c
	if key != "" {
		s.Connector = c
	}
	return nil
}

func connectSlack(s *daemon.Source, settings *config.Source) error {
	token, tokenErr := settings.SlackToken()
	c, err := slack.New(slack.Options{
		Token: token, BaseURL: settings.BaseURL, Channels: settings.Channels, ExcludeChannels: settings.ExcludeChannels,
		Private: settings.PrivateChannels, Direct: settings.DirectMessages, Routes: settings.Routes, Collection: s.Collection,
		Since: settings.Since, Reconcile: settings.Reconcile, TeamID: settings.TeamID,
	})
	if err != nil {
		return cmp.Or(tokenErr, err)
	}
	s.Receiver = c
	s.WebhookScheme = webhook.Slack
	if token != "" {
		s.Connector = c
	}
	return tokenErr
}

func connectIMAP(s *config.Source) (connectors.Connector, error) {
	options := imap.Options{
		Host: s.Host, Port: int(s.Port), TLS: s.TLS, Username: s.Username, Folders: s.Folders, ExcludeFolders: s.ExcludeFolders,
		Since: s.Since, ExcludeSenders: s.ExcludeSenders, DailyBytes: int64(s.DailyMegabytes) * 1e6,
	}
	var err error
	if options.Password, err = s.Password(); err != nil {
		return nil, err
	}
	if s.OAuth != nil {
		signIn, err := oauthOptions(s)
		if err != nil {
			return nil, err
		}
		options.Token = oauth.Tokens(signIn)
	}
	if s.CAFile != "" {
		pem, err := os.ReadFile(s.CAFile)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		options.RootCAs = x509.NewCertPool()
		if !options.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.New("ca_file holds no certificate; save it in PEM form")
		}
	}
	return imap.New(options)
}
