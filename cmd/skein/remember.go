package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skein/skein/internal/domain/memory"
)

func (a *app) rememberCommand() *cobra.Command {
	var (
		in      memory.Input
		path    string
		noEmbed bool
	)
	rememberOne := a.withCollection(func(ctx context.Context, words []string) error {
		in.Text = strings.Join(words, " ")
		receipt, err := a.operator.Remember(ctx, "", in)
		if err != nil {
			return err
		}
		return a.print(receipt, func(p *printer) { p.receipt(receipt) })
	})
	cmd := &cobra.Command{
		Use:   "remember TEXT",
		Short: "Write a memory",
		Long: "Remember keeps one fact. A later value for the same --subject and --key retires the\nearlier ones, unless they have more authority; then it waits for `skein review`." +
			"\n\n--file reads many memories from JSON Lines: on each line, an object with \"text\" and any\n" +
			"other fields of POST /v1/memories. A bad line is named and skipped, and the exit code\n" +
			"is then 3. With --json, it prints a result for each line.",
		Example: `  skein remember 'The Pro plan costs $349.' --subject "Pro plan" --key price --source m2@example.com
  skein remember "Never promise a delivery date." --type procedural --pin
  skein remember "Prefers tea." --user alice --subject alice --key drink
  skein remember --file facts.jsonl`,
		Args: checkRememberArguments,
		RunE: func(cmd *cobra.Command, words []string) error {
			if path != "" {
				return a.rememberFile(cmd, path, noEmbed)
			}
			return rememberOne(cmd, words)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&in.Subject, "subject", "", "whom or what it is about")
	flags.StringVar(&in.Key, "key", "", "which fact about the subject, such as price")
	userFlag(flags, &in.User, "the `user` whom it is for (default: it is shared)")
	timeFlag(flags, &in.Observed, "observed", pastTime, "the `time` at which it was so (default: its latest message's, or now)")
	flags.StringArrayVar(&in.Sources, "source", nil, "the `id` of a message or memory that it rests on")
	flags.StringArrayVar(&in.Supersedes, "supersedes", nil, "the `id` of a memory that it replaces")
	flags.StringVar(&in.Type, "type", "semantic", strings.Join(memory.Types, ", "))
	flags.StringVar((*string)(&in.Authority), "authority", "", "casual, normal (default) or approved")
	flags.BoolVar(&in.Inferred, "inferred", false, "it is a conclusion, and nobody said so")
	flags.StringVar(&in.Visibility, "visibility", "collection", "collection, or agent for the command line alone")
	timeFlag(flags, &in.Starts, "starts", futureTime, "the later `time` at which it becomes so, such as 30d or a date")
	timeFlag(flags, &in.Expires, "expires", futureTime, "the `time` at which it stops being so, such as 90d or a date")
	metadataFlag(flags, &in.Metadata, "a `name=value` to filter by")
	flags.BoolVar(&in.Pinned, "pin", false, "make it a rule that leads every context")
	flags.StringVar(&path, "file", "", "read memories from this JSON Lines `file`; \"-\" is standard input")
	flags.BoolVar(&noEmbed, "no-embed", false, "with --file, leave the vectors for a later \"skein embed\"")
	return cmd
}

// checkRememberArguments accepts either one memory's text and flags, or --file.
func checkRememberArguments(cmd *cobra.Command, words []string) error {
	if cmd.Flags().Changed("file") {
		return checkRememberFile(cmd, words)
	}
	if cmd.Flags().Changed("no-embed") {
		return errors.New("--no-embed goes with --file")
	}
	if len(words) == 1 && words[0] == "-" {
		return errors.New("to read memories from standard input, write --file -")
	}
	return needs(1, math.MaxInt, "the text to remember")(cmd, words)
}

func checkRememberFile(cmd *cobra.Command, words []string) error {
	if len(words) > 0 {
		return errors.New("remember takes either a text or --file; --file reads one file")
	}
	var err error
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && flag.Name != "file" && flag.Name != "no-embed" {
			err = fmt.Errorf("--%s does not apply to --file; put the field on each line", flag.Name)
		}
	})
	return cmp.Or(err, refuseEmpty(cmd, "file"))
}
