package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/gate"
)

func (a *app) policyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "policy",
		Short: "Show and set what the write gate holds, and for how long messages are kept",
		Example: `  skein policy --collection acme
  skein policy set --deny spam.example --secrets mask`,
		Args: noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			policy, err := gate.Load(ctx, a.collection)
			if err != nil {
				return err
			}
			return a.printPolicy(policy)
		}),
	}
	cmd.AddCommand(a.setPolicyCommand())
	return cmd
}

// A policyEdit applies one flag's value.
type policyEdit func(p *gate.Policy, value string) error

func (a *app) setPolicyCommand() *cobra.Command {
	var edits []func(*gate.Policy) error
	apply := func(p *gate.Policy) error {
		for _, edit := range edits {
			if err := edit(p); err != nil {
				return err
			}
		}
		return p.Check()
	}
	cmd := &cobra.Command{
		Use:   "set",
		Short: "Change the collection's policy",
		Long: `Set changes what its flags name, and keeps the rest. The gate's rules apply to what
arrives from now on; retention also applies to what is stored. A flag may be repeated.`,
		Example: `  skein policy set --deny mallory@example.net --allow example.com
  skein policy set --trust-server mx.google.com --on failed_authentication=quarantine
  skein policy set --secrets mask --retention-days 365`,
		Args: noArguments,
		RunE: a.withCollection(func(ctx context.Context, _ []string) error {
			if len(edits) == 0 {
				a.started = false
				return errors.New("set takes at least one flag to change")
			}
			known, err := a.knownCollections(ctx)
			if err != nil {
				return err
			}
			policy, err := gate.Change(ctx, a.collection, localActor, func(p *gate.Policy) error {
				err := apply(p)
				a.started = err == nil
				return err
			})
			if err != nil {
				return err
			}
			a.noteIfNew(a.collection.Name(), known)
			return a.printPolicy(policy)
		}),
	}
	flag := func(name, usage string, edit policyEdit) {
		cmd.Flags().Func(name, usage, func(value string) error {
			edits = append(edits, func(p *gate.Policy) error { return edit(p, value) })
			return nil
		})
	}
	list := func(name, usage string, of func(*gate.Policy) *[]string, stored func(string) (string, error)) {
		flag(name, usage, func(p *gate.Policy, entry string) error { return addEntry(of(p), entry, stored) })
		flag("remove-"+name, "take back an `entry` of --"+name, func(p *gate.Policy, entry string) error { return removeEntry(of(p), entry, stored) })
	}
	list("deny", "hold all from this `sender`: an address, chat id or domain", func(p *gate.Policy) *[]string { return &p.Deny }, gate.Sender)
	list("allow", "hold nothing from this `sender` for its content", func(p *gate.Policy) *[]string { return &p.Allow }, gate.Sender)
	list("trust-server", "believe the Authentication-Results of this `server`", func(p *gate.Policy) *[]string { return &p.TrustedServers }, gate.Server)
	flag("on", "a `signal=action`: accept, review or quarantine", setAction)
	flag("secrets", "the `treatment` of keys, passwords and card numbers: flag, mask or ignore", setSecrets)
	flag("retention-days", "forget messages older than so many `days`; 0 keeps them", setRetention)
	return cmd
}

func addEntry(list *[]string, entry string, stored func(string) (string, error)) error {
	entry, err := stored(entry)
	*list = append(*list, entry)
	return err
}

func removeEntry(list *[]string, entry string, stored func(string) (string, error)) error {
	// A bare name is given as it is printed.
	i := slices.IndexFunc(*list, func(listed string) bool {
		form, _ := stored(entry)
		return listed == form || spellEntry(listed) == entry
	})
	if i < 0 {
		return fmt.Errorf("%q is not on that list; `skein policy` shows it", entry)
	}
	*list = slices.Delete(*list, i, i+1)
	return nil
}

func setAction(p *gate.Policy, value string) error {
	signal, action, _ := strings.Cut(value, "=")
	if action == "" {
		return errors.New("write --on as signal=action, as in hidden_text=quarantine")
	}
	return p.Actions.Set(signal, model.Level(action))
}

func setSecrets(p *gate.Policy, value string) error {
	p.Secrets = gate.Treatment(value)
	if value == "" { // An unset variable must not end masking.
		return errors.New("--secrets is empty; use flag, mask or ignore")
	}
	return nil
}

func setRetention(p *gate.Policy, value string) (err error) {
	if p.RetentionDays, err = strconv.Atoi(value); err != nil {
		return errors.New("--retention-days takes a whole number, such as 365")
	}
	return nil
}

// spellEntry makes the handle of a bare name fit to print.
func spellEntry(entry string) string {
	if !model.IsBareName(entry) {
		return entry
	}
	chat, name, _ := strings.Cut(entry[1:], "\x00")
	return strings.TrimSuffix(name+" in "+chat, " in ")
}

func (a *app) printPolicy(policy *gate.Policy) error {
	policy = policy.WithDefaults()
	return a.print(policy, func(p *printer) {
		list := func(title string, entries []string) {
			var spelled []string
			for _, entry := range entries {
				spelled = append(spelled, spellEntry(entry))
			}
			p.linef("%-17s%s", title, cmp.Or(strings.Join(spelled, ", "), "none"))
		}
		list("Allow", policy.Allow)
		list("Deny", policy.Deny)
		list("Trusted servers", policy.TrustedServers)
		p.linef("%-17s%s", "Secrets", string(policy.Secrets))
		retention := "for good"
		if policy.RetentionDays > 0 {
			retention = count(policy.RetentionDays, "day")
		}
		p.linef("%-17s%s\n", "Retention", retention)
		var rows [][]string
		for _, rule := range policy.Actions.Rules() {
			rows = append(rows, []string{rule.Signal, string(*rule.Action)})
		}
		p.table([]string{"SIGNAL", "ACTION"}, rows)
	})
}
