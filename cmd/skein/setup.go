package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/base/version"
	"github.com/skein/skein/internal/ops/config"
)

func (a *app) setupCommands() []*cobra.Command {
	return []*cobra.Command{a.initCommand(), a.doctorCommand(), a.loginCommand(), a.versionCommand()}
}

func (a *app) initCommand() *cobra.Command {
	var first config.First
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a first config",
		Long: `Init writes a short config where every command finds it, or to the file that --config
names. It keeps --store and --collection in it, and never replaces a file.`,
		Example: `  skein init --imap imap.example.com --username ada@example.com
  skein init --path ~/Maildir --path ~/Documents/contracts`,
		Args: cobra.MatchAll(noArguments, func(cmd *cobra.Command, _ []string) error {
			first.Store = a.location
			first.Collection = a.collectionName
			return cmp.Or(refuseEmpty(cmd, "config", "store", "collection", "imap"), first.Check())
		}),
		RunE: func(*cobra.Command, []string) error {
			a.started = true
			path, err := first.Write(a.configPath)
			if err != nil {
				return err
			}
			return a.print(map[string]string{"config": path}, func(p *printer) {
				p.linef("Wrote %s", path)
				p.nextSteps(first, a.configPath != "")
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&first.IMAP, "imap", "", "add the IMAP account at this `host`, or host:port")
	flags.StringVar(&first.Username, "username", "", "the IMAP account's `name` or address")
	flags.StringArrayVar(&first.Paths, "path", nil, "watch this file or `folder`; may be repeated")
	return cmd
}

// refuseEmpty keeps an unset shell variable from passing for the default.
func refuseEmpty(cmd *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

func (p *printer) nextSteps(first config.First, elsewhere bool) {
	step := func(command, purpose string) { p.linef("  %-26s %s", command, faint("# "+purpose)) }
	p.linef("\nNext:")
	if elsewhere {
		step("export SKEIN_CONFIG=...", "that file, or give each command --config")
	}
	if first.IMAP != "" {
		step("export "+config.FirstPasswordEnv+"=...", "Gmail and iCloud need an app password")
	} else if len(first.Paths) == 0 {
		step("skein import PATH", "add mail once, or put a source in the file")
	}
	step("skein doctor", "try the settings")
	step("skein serve", "sync, and keep current")
	step(`skein search "a question"`, "works while it syncs")
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show the version",
		Args:  noArguments,
		RunE: func(*cobra.Command, []string) error {
			a.started = true
			b := version.Current()
			return a.print(b, func(p *printer) {
				p.linef("skein %s", b.Version)
				if b.Commit != "" {
					p.linef("commit %s", b.Commit)
				}
				p.linef("store format %d", b.StoreFormat)
				p.linef("%s %s", b.Go, b.Platform)
			})
		},
	}
}
