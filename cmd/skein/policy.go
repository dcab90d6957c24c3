package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/service"
)

func (a *app) policyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "policy",
		Short: "Show and set own addresses, what the write gate holds, and how long messages are kept",
		Example: `  skein policy --collection acme
  skein policy set --deny spam.example --secrets mask`,
		Args: noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			policy, err := a.operator.Policy(ctx, "")
			if err != nil {
				return err
			}
			return a.printPolicy(policy)
		}),
	}
	cmd.AddCommand(a.setPolicyCommand())
	return cmd
}

func (a *app) setPolicyCommand() *cobra.Command {
	var flags policyFlags
	cmd := &cobra.Command{
		Use:   "set",
		Short: "Change the collection's policy",
		Long: `Set changes what its flags name, and keeps the rest. The gate's rules apply to what
arrives from now on; retention also applies to what is stored. A flag may be repeated.`,
		Example: `  skein policy set --me ada@example.com
  skein policy set --deny mallory@example.net --allow example.com
  skein policy set --trust-server mx.google.com --on failed_authentication=quarantine
  skein policy set --secrets mask --retention-days 365`,
		Args: cobra.MatchAll(noArguments, flags.check),
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			known, err := a.operator.Collections(ctx)
			if err != nil {
				return err
			}
			policy, err := a.operator.EditPolicy(ctx, "", flags.edits...)
			if err != nil {
				return asUsageError(err)
			}
			a.noteIfNew(a.operator.Collection(), known)
			return a.printPolicy(policy)
		}),
	}
	flags.addList(cmd, "me", "an own `address` or chat id, or @domain for a whole team", service.OwnAddresses)
	flags.addList(cmd, "not-me", "an `address` that is not an own one, although a source gives it", service.Disowned)
	flags.addList(cmd, "deny", "hold all from this `sender`: an address, chat id or domain", service.DenyList)
	flags.addList(cmd, "allow", "hold nothing from this `sender` for its content", service.AllowList)
	flags.addList(cmd, "trust-server", "believe the Authentication-Results of this `server`", service.TrustedServers)
	flags.add(cmd, "on", "a `signal=action`: accept, review or quarantine", parseAction)
	flags.add(cmd, "secrets", "the `treatment` of keys, passwords and card numbers: flag, mask or ignore", parseSecrets)
	flags.add(cmd, "retention-days", "forget messages older than so many `days`; 0 keeps them", parseRetention)
	return cmd
}

// policyFlags collects the edits that the flags ask for, in the order given.
type policyFlags struct {
	edits []service.PolicyEdit
	// err is that of the first value which could not be read.
	err error
}

func (f *policyFlags) add(cmd *cobra.Command, name, usage string, parse func(string) (service.PolicyEdit, error)) {
	cmd.Flags().Func(name, usage, func(value string) error {
		edit, err := parse(value)
		f.edits = append(f.edits, edit)
		f.err = cmp.Or(f.err, err)
		return nil
	})
}

// addList adds the flags that put an entry on a list and take one off.
func (f *policyFlags) addList(cmd *cobra.Command, name, usage string, list service.PolicyList) {
	add := func(entry string) (service.PolicyEdit, error) { return list.Add(entry), nil }
	remove := func(entry string) (service.PolicyEdit, error) { return list.Remove(entry), nil }
	f.add(cmd, name, usage, add)
	f.add(cmd, "remove-"+name, "take back an `entry` of --"+name, remove)
}

func (f *policyFlags) check(*cobra.Command, []string) error {
	if len(f.edits) == 0 {
		return errors.New("set takes at least one flag to change")
	}
	return f.err
}

func parseAction(value string) (service.PolicyEdit, error) {
	signal, action, _ := strings.Cut(value, "=")
	if action == "" {
		return nil, errors.New("write --on as signal=action, as in hidden_text=quarantine")
	}
	return service.SetAction(signal, model.Level(action)), nil
}

func parseSecrets(value string) (service.PolicyEdit, error) {
	if value == "" { // An unset variable must not end masking.
		return nil, errors.New("--secrets is empty; use flag, mask or ignore")
	}
	return service.SetSecrets(value), nil
}

func parseRetention(value string) (service.PolicyEdit, error) {
	days, err := strconv.Atoi(value)
	if err != nil {
		return nil, errors.New("--retention-days takes a whole number, such as 365")
	}
	return service.SetRetention(days), nil
}

func (a *app) printPolicy(policy *service.Policy) error {
	return a.print(policy, func(p *printer) {
		retention := "for good"
		if policy.RetentionDays > 0 {
			retention = count(policy.RetentionDays, "day")
		}
		row := func(title, value string) { p.linef("%-17s%s", title, value) }
		own := slices.Clone(policy.Me)
		for _, account := range policy.MeFromSources {
			own = append(own, account.Address+" (from the source "+account.Source+")")
		}
		row("Me", formatPolicyList(own))
		if len(policy.NotMe) > 0 {
			row("Not me", formatPolicyList(policy.NotMe))
		}
		row("Allow", formatPolicyList(policy.Allow))
		row("Deny", formatPolicyList(policy.Deny))
		row("Trusted servers", formatPolicyList(policy.TrustedServers))
		row("Secrets", string(policy.Secrets))
		row("Retention", retention)
		p.linef("")
		var rows [][]string
		for _, rule := range policy.Actions.Rules() {
			rows = append(rows, []string{rule.Signal, string(*rule.Action)})
		}
		p.table([]string{"SIGNAL", "ACTION"}, rows)
	})
}

func formatPolicyList(entries []string) string {
	formatted := make([]string, len(entries))
	for i, entry := range entries {
		formatted[i] = service.FormatPolicyEntry(entry)
	}
	return cmp.Or(strings.Join(formatted, ", "), "none")
}
