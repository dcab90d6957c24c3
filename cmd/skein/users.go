package main

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// addUserFlags gives a command that lists or searches --user and --all-users. Without either, it reads only
// what is shared. A command without these flags names what it reads by its id, and reaches every user's.
func (a *app) addUserFlags(cmd *cobra.Command) {
	userFlag(cmd.Flags(), &a.users.User, "also read the own memories and conversations of this `user`")
	cmd.Flags().BoolVar(&a.users.All, "all-users", false, "also read those of every user")
	cmd.MarkFlagsMutuallyExclusive("user", "all-users")
}

// chooseUsers applies those flags to the operator's session, if the command has them.
func (a *app) chooseUsers(cmd *cobra.Command) error {
	if cmd.Flags().Lookup("all-users") == nil {
		return nil
	}
	session, err := a.operator.For(a.users)
	if err != nil {
		return asUsageError(err)
	}
	a.operator.Session = session
	return nil
}

// userFlag adds --user. An unset shell variable must not turn what is one user's into everyone's.
func userFlag(flags *pflag.FlagSet, into *string, usage string) {
	flags.Func("user", usage, func(value string) error {
		if value == "" {
			return errors.New("it is empty")
		}
		*into = value
		return nil
	})
}
