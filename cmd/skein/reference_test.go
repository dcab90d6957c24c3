package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/testkit/golden"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	var (
		all      strings.Builder
		describe func(*cobra.Command)
	)
	describe = func(cmd *cobra.Command) {
		fmt.Fprintf(&all, "$ %s --help\n\n", cmd.CommandPath())
		cmd.SetOut(&all)
		cmd.HelpFunc()(cmd, nil)
		all.WriteString("\n")
		for _, sub := range cmd.Commands() {
			describe(sub)
		}
	}
	describe(new(app).rootCommand())
	golden.Check(t, "../../docs/reference/commands.txt", all.String())
}
