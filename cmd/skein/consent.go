package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// A consent holds the flags of a command that predicts its effect, and asks.
type consent struct {
	yes, dryRun bool
	approval    string
}

func (c *consent) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the predicted effect, and change nothing")
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask")
}

func (c *consent) addApprovalFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.approval, "approval", "", "do not ask, but go ahead only if the effect is that of the dry run which gave this `token`")
}

// confirm shows a prediction, and returns an error unless the user agrees to it.
func (a *app) confirm(ctx context.Context, predict func(*printer)) error {
	p := &printer{Writer: bufio.NewWriter(os.Stderr)}
	predict(p)
	if !isTerminal(os.Stdin) {
		a.started = false
		return errors.Join(p.Flush(), errors.New("nothing was changed; add --yes to go ahead"))
	}
	fmt.Fprint(p, "Go ahead? [y/N] ")
	if err := p.Flush(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { os.Exit(exitFailed) })() // Nothing else ends a read of the terminal.
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New("nothing was changed")
	}
	return nil
}
