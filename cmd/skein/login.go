package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/ops/config"
	"github.com/skein/skein/internal/sources/oauth"
)

func (a *app) loginCommand() *cobra.Command {
	var deviceCode bool
	cmd := &cobra.Command{
		Use:     "login SOURCE",
		Short:   "Sign an IMAP source in to Gmail or Microsoft 365",
		Long:    "Login gets a token for a source that has an oauth table, and keeps it in a file\nthat only you can read. A running daemon picks it up.",
		Example: "  skein login work",
		Args: cobra.MatchAll(needs(1, 1, "one source's name"), func(cmd *cobra.Command, _ []string) error {
			return refuseEmpty(cmd, "config")
		}),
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
			if err != nil {
				return err
			}
			if deviceCode {
				err = oauth.LoginByDeviceCode(cmd.Context(), options, os.Stderr)
			} else {
				err = oauth.Login(cmd.Context(), options, os.Stdin, os.Stderr)
			}
			if err != nil {
				return err
			}
			return a.print(map[string]string{"token_file": options.TokenFile}, func(p *printer) { p.linef("Signed in. The token is in %s.", options.TokenFile) })
		},
	}
	cmd.Flags().BoolVar(&deviceCode, "device-code", false, "Microsoft only: enter a code in any browser, if the organization allows it")
	return cmd
}

func oauthOptions(s *config.Source) (oauth.Options, error) {
	secret, secretErr := s.OAuth.ClientSecret()
	file, fileErr := s.TokenFile()
	return oauth.Options{
		Provider: s.OAuth.Provider, ClientID: s.OAuth.ClientID, ClientSecret: secret, Tenant: s.OAuth.Tenant,
		Username: s.Username, TokenFile: file, AuthorityURL: s.OAuth.AuthorityURL,
	}, cmp.Or(secretErr, fileErr)
}
