package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skein/skein/connectors/sourcetype"
	"github.com/skein/skein/internal/base/version"
	"github.com/skein/skein/internal/ops/config"
)

func (a *app) setupCommands() []*cobra.Command {
	return []*cobra.Command{a.initCommand(), a.doctorCommand(), a.loginCommand(), a.versionCommand()}
}

func (a *app) initCommand() *cobra.Command {
	var first *config.First
	starterFlags := map[string]*[]string{}
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a first config",
		Long: `Init writes a short config where every command finds it, or to the file that --config
names. It keeps --store and --collection in it, and never replaces a file.`,
		Example: `  skein init --imap imap.example.com --username ada@example.com
  skein init --path ~/Maildir --path ~/Documents/contracts`,
		Args: cobra.MatchAll(noArguments, func(cmd *cobra.Command, _ []string) error {
			if err := refuseEmpty(cmd, "config", "store", "collection"); err != nil {
				return err
			}
			values, err := starterValues(starterFlags)
			if err != nil {
				return err
			}
			first, err = config.NewFirst(a.location, a.collectionName, values)
			return err
		}),
		RunE: func(*cobra.Command, []string) error {
			path, err := first.Write(a.configPath)
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists; edit it, or name another file with --config", path)
			}
			if err != nil {
				return fmt.Errorf("%w; name another file with --config", err)
			}
			return a.print(map[string]string{"config": path}, func(p *printer) {
				p.linef("Wrote %s", path)
				p.nextSteps(first, a.configPath != "")
			})
		},
	}
	for _, flag := range config.StarterFlags() {
		starterFlags[flag.Name] = cmd.Flags().StringArray(flag.Name, nil, flag.Usage)
	}
	return cmd
}

// starterValues returns what the user gave for the flags of the source types.
func starterValues(flags map[string]*[]string) (sourcetype.FlagValues, error) {
	values := sourcetype.FlagValues{}
	for name, given := range flags {
		if slices.Contains(*given, "") {
			return nil, fmt.Errorf("--%s is empty", name)
		}
		values[name] = *given
	}
	return values, nil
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

func (p *printer) nextSteps(first *config.First, elsewhere bool) {
	step := func(command, purpose string) { p.linef("  %-26s %s", command, faint("# "+purpose)) }
	p.linef("\nNext:")
	if elsewhere {
		step("export SKEIN_CONFIG=...", "that file, or give each command --config")
	}
	for _, next := range first.NextSteps {
		step(next.Command, next.Purpose)
	}
	if !first.HasSource {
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
