package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/service"
)

// consentFlags are those of a command that predicts its effect and asks before it acts.
type consentFlags struct {
	yes, dryRun bool
	approval    string
}

func (c *consentFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the predicted effect, and change nothing")
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask")
}

func (c *consentFlags) addWithApproval(cmd *cobra.Command) {
	c.add(cmd)
	cmd.Flags().StringVar(&c.approval, "approval", "",
		"do not ask, but go ahead only if the effect is that of the dry run which gave this `token`")
}

// consent returns the consent to a forget or a rollback, which asks unless a flag has given it.
func (c *consentFlags) consent(ctx context.Context) service.Consent {
	ask := func(predicted []forget.Report, again bool) error {
		if again {
			notef("More has arrived that this would change, so it starts again.")
		}
		if c.yes || c.approval != "" {
			return nil
		}
		return confirm(ctx, func(p *printer) { p.reports(predicted) })
	}
	return service.Consent{DryRun: c.dryRun, Approval: c.approval, Confirm: ask}
}

// confirm shows a prediction, and returns an error unless the user agrees to it.
func confirm(ctx context.Context, predict func(*printer)) error {
	p := &printer{Writer: bufio.NewWriter(os.Stderr)}
	predict(p)
	if !isTerminal(os.Stdin) {
		return cmp.Or[error](p.Flush(), usageError{errors.New("nothing was changed; add --yes to go ahead")})
	}
	fmt.Fprint(p, "Go ahead? [y/N] ")
	if err := p.Flush(); err != nil {
		return err
	}
	stop := exitOnInterrupt(ctx)
	defer stop()
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // No answer is a no.
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New("nothing was changed")
	}
	return nil
}
