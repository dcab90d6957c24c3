// Package gate decides whether a message or a memory is accepted or held. It lowers the risk that
// mail steers an agent, but cannot remove it. docs/gate.md gives the rules.
//
// Start reading at [Policy.Screen]. It checks the sender (authentication.go, lists.go), then looks
// for hidden text (unicode.go) and for instructions aimed at an agent (instructions.go,
// phrases.go), and last for secrets (secrets.go).
//
// Terms:
//   - A signal is something that the gate has found, such as a denied sender. The policy gives each
//     signal an action: accept, review or quarantine.
//   - To hold an item is to store it but keep it from search and recall, until an admin releases it.
//   - A flag is a warning that is shown with an item. It holds nothing back.
//   - A cue is the beginning of a word that is worth a closer look. See cueSet.
package gate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

const (
	recordKey        = "policy"
	maxRetentionDays = 36_500
)

// A Policy is one collection's rules. The zero Policy is the default.
type Policy struct {
	Me             []string        `json:"me,omitempty" doc:"The collection's own addresses and chat ids, or @domain for a whole team."`
	NotMe          []string        `json:"not_me,omitempty" doc:"Addresses that are not own ones, although a source or a link gives them."`
	MeFromSources  []model.Account `json:"me_from_sources,omitempty" readOnly:"true" doc:"The own addresses that sources have given. A write ignores them."`
	Allow          []string        `json:"allow,omitempty" doc:"Addresses, chat ids and domains whose messages are not held for their content."`
	Deny           []string        `json:"deny,omitempty" doc:"Addresses, chat ids and domains whose messages are held. It wins over allow."`
	TrustedServers []string        `json:"trusted_servers,omitempty" doc:"Your own mail servers, by the name that begins their Authentication-Results headers."`
	Actions        Actions         `json:"actions,omitzero" required:"false" doc:"What each signal does to a message. One that is left out has its default."`
	Secrets        Treatment       `json:"secrets,omitempty" enum:"flag,mask,ignore" doc:"What is done with keys, passwords, and card and account numbers. The default is flag."`
	RetentionDays  int             `json:"retention_days,omitempty" doc:"Messages older than this are forgotten. 0 keeps them for good."`
}

// Actions say what each signal does. An empty one stands for its default.
type Actions struct {
	DeniedSender         model.Level `json:"denied_sender,omitempty" enum:"accept,review,quarantine" doc:"The sender is on the deny list."`
	UnlistedSender       model.Level `json:"unlisted_sender,omitempty" enum:"accept,review,quarantine" doc:"The sender is not on the allow list."`
	ProviderVerdict      model.Level `json:"provider_verdict,omitempty" enum:"accept,review,quarantine" doc:"The provider calls it spam."`
	FailedAuthentication model.Level `json:"failed_authentication,omitempty" enum:"accept,review,quarantine" doc:"A trusted server says that the sender failed authentication."`
	HiddenText           model.Level `json:"hidden_text,omitempty" enum:"accept,review,quarantine" doc:"HTML or Unicode hides text from a person."`
	AddressesAgent       model.Level `json:"addresses_agent,omitempty" enum:"accept,review,quarantine" doc:"It speaks to a machine, and no more. It is flagged in any case."`
	Instructions         model.Level `json:"instructions,omitempty" enum:"accept,review,quarantine" doc:"It has instructions aimed at an agent."`
	HiddenInstructions   model.Level `json:"hidden_instructions,omitempty" enum:"accept,review,quarantine" doc:"Such instructions are hidden from a person."`
}

// A Rule is one of the [Actions], under the name of its signal.
type Rule struct {
	Signal  string
	Action  *model.Level
	Default model.Level
}

// Rules lists the actions.
func (a *Actions) Rules() []Rule {
	return []Rule{
		{"denied_sender", &a.DeniedSender, model.Quarantine},
		{"unlisted_sender", &a.UnlistedSender, model.Accept},
		{"provider_verdict", &a.ProviderVerdict, model.Quarantine},
		{"failed_authentication", &a.FailedAuthentication, model.Review},
		{"hidden_text", &a.HiddenText, model.Review},
		{AddressesAgent, &a.AddressesAgent, model.Accept},
		{"instructions", &a.Instructions, model.Review},
		{"hidden_instructions", &a.HiddenInstructions, model.Quarantine},
	}
}

// Set sets the action of the named signal. It does not validate the action; [Policy.Check] does.
func (a *Actions) Set(signal string, action model.Level) error {
	var signals []string
	for _, rule := range a.Rules() {
		if rule.Signal == signal {
			*rule.Action = action
			return nil
		}
		signals = append(signals, rule.Signal)
	}
	return fmt.Errorf("unknown signal %q; use one of %s", signal, strings.Join(signals, ", "))
}

// A Treatment is what the gate does with the secrets that it finds.
type Treatment string

// The treatments.
const (
	Flag   Treatment = "flag"
	Mask   Treatment = "mask"
	Ignore Treatment = "ignore"
)

// WithDefaults returns a copy of p in which each empty setting has its default.
func (p *Policy) WithDefaults() *Policy {
	full := *p
	full.Secrets = cmp.Or(full.Secrets, Flag)
	for _, rule := range full.Actions.Rules() {
		*rule.Action = cmp.Or(*rule.Action, rule.Default)
	}
	return &full
}

// Check validates p, and normalises its lists to their stored form.
func (p *Policy) Check() (err error) {
	p.Me, err = checkList(p.Me, OwnAddress)
	if err != nil {
		return fmt.Errorf("own addresses: %w", err)
	}
	p.NotMe, err = checkList(p.NotMe, OwnAddress)
	if err != nil {
		return fmt.Errorf("disowned addresses: %w", err)
	}
	p.MeFromSources = nil // They are shown with the policy, but stored apart.
	p.Allow, err = checkList(p.Allow, Sender)
	if err != nil {
		return fmt.Errorf("allow list: %w", err)
	}
	p.Deny, err = checkList(p.Deny, Sender)
	if err != nil {
		return fmt.Errorf("deny list: %w", err)
	}
	p.TrustedServers, err = checkList(p.TrustedServers, Server)
	if err != nil {
		return fmt.Errorf("trusted servers: %w", err)
	}
	for _, rule := range p.Actions.Rules() {
		if !slices.Contains([]model.Level{"", model.Accept, model.Review, model.Quarantine}, *rule.Action) {
			return fmt.Errorf("unknown action %q for %s; use accept, review or quarantine", *rule.Action, rule.Signal)
		}
	}
	if !slices.Contains([]Treatment{"", Flag, Mask, Ignore}, p.Secrets) {
		return fmt.Errorf("unknown treatment of secrets %q; use flag, mask or ignore", p.Secrets)
	}
	if p.RetentionDays < 0 || p.RetentionDays > maxRetentionDays {
		return fmt.Errorf("the retention is %d days; give 1 to %d, or 0 to keep messages for good", p.RetentionDays, maxRetentionDays)
	}
	return nil
}

// Load returns a collection's policy.
func Load(ctx context.Context, r store.Reader) (*Policy, error) {
	p, err := store.Get[Policy](ctx, r, model.PolicyRecord, recordKey)
	if err != nil {
		return nil, err
	}
	return &p, nil
}

// Record returns the record that makes p a collection's policy.
func (p *Policy) Record() model.Record { return model.JSONRecord(model.PolicyRecord, recordKey, p) }

// Change edits a collection's policy in one audited transaction, and returns the
// result. It writes nothing if the edit fails, is not valid or changes nothing.
func Change(ctx context.Context, c store.Collection, by audit.Actor, edit func(*Policy) error) (p *Policy, _ error) {
	err := c.Update(ctx, func(ctx context.Context, r store.Reader) (_ *model.Changeset, err error) {
		p, err = Load(ctx, r)
		if err != nil {
			return nil, err
		}
		before := p.Record()
		if err := edit(p); err != nil {
			return nil, err
		}
		if err := p.Check(); err != nil {
			return nil, err
		}
		changes := &model.Changeset{}
		if after := p.Record(); !bytes.Equal(before.Value, after.Value) {
			changes.Records = []model.Record{after}
		}
		return changes, audit.Append(ctx, r, changes, audit.Entry{Actor: by, Action: "set policy"})
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}
