package main

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skein/skein/internal/service"
)

// needs accepts from minArgs to maxArgs arguments, and otherwise says what is wanted.
func needs(minArgs, maxArgs int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < minArgs || len(args) > maxArgs {
			return errors.New(cmd.Name() + " takes " + what)
		}
		return nil
	}
}

var noArguments = needs(0, 0, "no arguments")

// parentCommand returns a command that only groups others. choices lists them for the error.
func parentCommand(name, short, choices string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return usageError{errors.New(name + " takes " + choices)} },
	}
	cmd.AddCommand(subcommands...)
	return cmd
}

// isOn reports whether the command has a boolean flag of this name, and it is set.
func isOn(cmd *cobra.Command, flag string) bool {
	on, err := cmd.Flags().GetBool(flag)
	return err == nil && on
}

// choiceFlag adds a flag whose values the shell can complete. The first is the default.
func choiceFlag(cmd *cobra.Command, into *string, name, usage string, choices ...string) {
	cmd.Flags().StringVar(into, name, choices[0], usage+": "+strings.Join(choices, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// metadataFlag adds --meta, which may be repeated.
func metadataFlag(flags *pflag.FlagSet, into *map[string]string, usage string) {
	flags.Func("meta", usage, func(entry string) error {
		name, value, ok := strings.Cut(entry, "=")
		if !ok {
			return errors.New("write it as name=value")
		}
		if *into == nil {
			*into = map[string]string{}
		}
		(*into)[name] = value
		return nil
	})
}

// A timeSyntax says how a flag reads its time, which is a date or a length such as 24h.
type timeSyntax struct {
	// sign is -1 if a length counts back from now, and +1 if it counts forward.
	sign      time.Duration
	parseDate func(string, *time.Location) (time.Time, error)
}

var (
	pastTime   = timeSyntax{sign: -1, parseDate: service.ParseTime}
	futureTime = timeSyntax{sign: +1, parseDate: service.ParseTime}
	asOfTime   = timeSyntax{sign: -1, parseDate: service.ParseAsOf}
)

func timeFlag(flags *pflag.FlagSet, into *time.Time, name string, syntax timeSyntax, usage string) {
	flags.Func(name, usage, func(value string) (err error) {
		*into, err = syntax.parse(value)
		return err
	})
}

func (s timeSyntax) parse(value string) (time.Time, error) {
	if length, err := service.ParseLength(value); err == nil {
		return time.Now().Add(s.sign * length).Truncate(time.Second), nil
	}
	if t, err := s.parseDate(value, userZone()); err == nil {
		return t, nil
	}
	return time.Time{}, errors.New("write it like 24h, 90d, 2026-03-31 or 2026-03-31T09:00:00Z")
}
