// Package inbox looks at a collection from its owner's side: which addresses are "me", whose
// turn it is in a thread, and where a reply goes. docs/inbox.md gives the rules.
package inbox

import (
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/store"
)

// An Owner is the person or team whose mail a collection holds. The zero Owner is nobody.
type Owner struct {
	// Addresses are sorted handles: folded mail addresses, chat ids, and the bare names that an admin
	// has merged with one of those. "@example.com" is everyone at that domain, without its subdomains.
	Addresses []string
	// slackSources are the sources that read Slack as the owner.
	slackSources []string
}

// LoadOwner returns a collection's owner: the addresses that its policy and its sources give, and the
// handles that are linked to those. No header or text of a message adds to them.
func LoadOwner(ctx context.Context, r store.Reader) (Owner, error) {
	return LoadOwnerWith(ctx, r, people.NewCache())
}

// LoadOwnerWith is [LoadOwner] for a caller that keeps the collection's links in a cache.
func LoadOwnerWith(ctx context.Context, r store.Reader, links *people.Cache) (Owner, error) {
	policy, err := gate.Load(ctx, r)
	if err != nil {
		return Owner{}, err
	}
	accounts, err := Accounts(ctx, r)
	if err != nil {
		return Owner{}, err
	}
	disowned := Owner{Addresses: policy.NotMe}
	named := Owner{Addresses: policy.Me}
	var slackSources []string
	for _, account := range accounts {
		if disowned.has(account.Address) {
			continue
		}
		named.Addresses = append(named.Addresses, account.Address)
		if strings.HasPrefix(account.Address, "slack:") {
			slackSources = append(slackSources, account.Source)
		}
	}
	if named.IsZero() {
		return Owner{}, nil
	}
	directory, err := links.Load(ctx, r)
	if err != nil {
		return Owner{}, err
	}
	linked := slices.DeleteFunc(directory.LinkedTo(named.has), disowned.has)
	return Owner{Addresses: model.Union(named.Addresses, linked), slackSources: slackSources}, nil
}

// IsZero reports whether the collection has no own address.
func (o Owner) IsZero() bool { return len(o.Addresses) == 0 }

// Is reports whether an address is the owner's. If ada@example.com is, so is ada+shop@example.com.
// The display name never counts, since anyone can type it.
func (o Owner) Is(a model.Address) bool { return o.has(model.FoldAddress(a.Address)) }

// Wrote reports whether the owner is m's sender. Unlike [Owner.Is], it also knows a chat's bare names.
func (o Owner) Wrote(m *model.Message) bool { return o.has(m.Handle(m.From)) }

func (o Owner) has(handle string) bool {
	at := strings.LastIndexByte(handle, '@')
	if at < 0 || model.IsBareName(handle) {
		return slices.Contains(o.Addresses, handle)
	}
	if at == 0 {
		return false
	}
	domain := handle[at:]
	mailbox, _, _ := strings.Cut(handle[:at], "+")
	return slices.ContainsFunc(o.Addresses, func(own string) bool {
		return own == handle || own == domain || mailbox != "" && own == mailbox+domain
	})
}
