package service

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store"
)

// A Policy names a collection's own addresses, and says what the write gate holds and for how long messages are kept.
type Policy = gate.Policy

// Policy returns a collection's policy, with every default filled in. It needs the role admin.
func (s *Session) Policy(ctx context.Context, collection string) (*Policy, error) {
	c, err := s.oneCollection(keys.Admin, collection)
	if err != nil {
		return nil, err
	}
	policy, err := gate.Load(ctx, c)
	if err != nil {
		return nil, err
	}
	return shownPolicy(ctx, c, policy)
}

// EditPolicy applies edits in order, and stores the result if all succeed.
// It returns what [Session.Policy] then would, and needs the role admin.
func (s *Session) EditPolicy(ctx context.Context, collection string, edits ...PolicyEdit) (*Policy, error) {
	c, err := s.oneCollection(keys.Admin, collection)
	if err != nil {
		return nil, err
	}
	policy, err := gate.Change(ctx, c, s.actor, func(p *gate.Policy) error {
		for _, edit := range edits {
			if err := edit(p); err != nil {
				return invalid(err)
			}
		}
		return invalid(p.Check())
	})
	if err != nil {
		return nil, err
	}
	return shownPolicy(ctx, c, policy)
}

// shownPolicy returns a stored policy with its defaults, and with the own addresses that come from sources.
func shownPolicy(ctx context.Context, c store.Collection, stored *Policy) (*Policy, error) {
	accounts, err := inbox.Accounts(ctx, c)
	if err != nil {
		return nil, err
	}
	shown := stored.WithDefaults()
	shown.MeFromSources = accounts
	return shown, nil
}

// A PolicyEdit is one change to a policy. Its error is the caller's mistake.
type PolicyEdit func(*gate.Policy) error

// ReplacePolicy sets every field.
func ReplacePolicy(replacement gate.Policy) PolicyEdit {
	return func(p *gate.Policy) error {
		*p = replacement
		return nil
	}
}

// SetAction says what a signal does to a message: accept, review or quarantine.
func SetAction(signal string, action model.Level) PolicyEdit {
	return func(p *gate.Policy) error { return p.Actions.Set(signal, action) }
}

// SetSecrets says what the gate does with secrets: flag, mask or ignore.
func SetSecrets(treatment string) PolicyEdit {
	return func(p *gate.Policy) error {
		p.Secrets = gate.Treatment(treatment)
		return nil
	}
}

// SetRetention says after how many days messages are forgotten. 0 keeps them.
func SetRetention(days int) PolicyEdit {
	return func(p *gate.Policy) error {
		p.RetentionDays = days
		return nil
	}
}

// A PolicyList is one of the lists in a policy.
type PolicyList struct {
	field func(*gate.Policy) *[]string
	// normalize returns an entry in its stored form.
	normalize func(string) (string, error)
}

// The lists of a policy.
var (
	OwnAddresses   = PolicyList{func(p *gate.Policy) *[]string { return &p.Me }, gate.OwnAddress}
	Disowned       = PolicyList{func(p *gate.Policy) *[]string { return &p.NotMe }, gate.OwnAddress}
	AllowList      = PolicyList{func(p *gate.Policy) *[]string { return &p.Allow }, gate.Sender}
	DenyList       = PolicyList{func(p *gate.Policy) *[]string { return &p.Deny }, gate.Sender}
	TrustedServers = PolicyList{func(p *gate.Policy) *[]string { return &p.TrustedServers }, gate.Server}
)

// Add puts an entry on the list.
func (l PolicyList) Add(entry string) PolicyEdit {
	return func(p *gate.Policy) error {
		stored, err := l.normalize(entry)
		if err != nil {
			return err
		}
		list := l.field(p)
		*list = append(*list, stored)
		return nil
	}
}

// Remove takes an entry off the list. The entry may be given as [FormatPolicyEntry] prints it.
func (l PolicyList) Remove(entry string) PolicyEdit {
	return func(p *gate.Policy) error {
		stored, _ := l.normalize(entry) // The printed form of a bare name is no valid entry.
		list := l.field(p)
		i := slices.IndexFunc(*list, func(listed string) bool { return listed == stored || FormatPolicyEntry(listed) == entry })
		if i < 0 {
			return fmt.Errorf("%q is not on that list; `skein policy` shows it", entry)
		}
		*list = slices.Delete(*list, i, i+1)
		return nil
	}
}

// FormatPolicyEntry returns an entry of a list for a person to read. A chat's sender who has
// only a name is stored with control characters, and becomes "Ada in Family".
func FormatPolicyEntry(entry string) string {
	if !model.IsBareName(entry) {
		return entry
	}
	chat, name, _ := strings.Cut(entry[1:], "\x00")
	return strings.TrimSuffix(name+" in "+chat, " in ")
}
