package keys

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

const (
	// DefaultMaxCollections is how many collections a provisioning key allows under its prefix.
	DefaultMaxCollections = 1000
	// maxLiveKeys stops a provisioning script that has run away. It counts the keys of one collection.
	maxLiveKeys   = 1000
	maxNameLength = 128

	// CreateCollectionAction is the audit log's name for what [Claim] does.
	CreateCollectionAction = "create collection"
)

var (
	// A prefix ends in a separator, so that "acme-" does not cover "acmeco".
	prefixPattern = regexp.MustCompile(`^[A-Za-z0-9][\w./-]{0,62}[._/-]$`)
	// A name has no "@", so it cannot be one that a source will give to a future inbox's collection.
	// It is ASCII, so it cannot be made to look like another.
	namePattern = regexp.MustCompile(`^[\w./-]+$`)
)

// A Provision is the right to create collections under a prefix, and to manage their keys.
//
// The prefix alone gives no right over a collection: only a [Provisioned] record does. That record
// names the prefix and not the key, so a new key with the same prefix takes over from an old one.
type Provision struct {
	Prefix         string `json:"prefix"`
	MaxCollections int    `json:"max_collections"`
}

// Provisioned says that a provisioning key has created a collection.
type Provisioned struct {
	Collection string    `json:"collection"`
	Prefix     string    `json:"prefix"`
	Created    time.Time `json:"created"`
}

// checkProvision is the part of [Terms.Check] for a provisioning key.
func (t *Terms) checkProvision() error {
	switch {
	case len(t.Grants) > 0 || t.Only != "" || t.User != "":
		return invalid("a provisioning key has no collections of its own; make a second key for those")
	case !prefixPattern.MatchString(t.Provision.Prefix):
		return invalid("the prefix is not usable; use up to 64 ASCII letters, digits and . _ / - and end it in one of those four, " +
			"as in customer-")
	case t.Provision.MaxCollections < 1:
		return invalid("the key could create no collection; allow it 1 or more")
	}
	t.Grants = []Grant{}
	return nil
}

// CheckName returns a mistake unless the name is one that p may give a collection. It looks nothing up.
func (p *Provision) CheckName(name string) error {
	switch {
	case !strings.HasPrefix(name, p.Prefix) || name == p.Prefix:
		return usererr.Errorf(usererr.Forbidden,
			"this key creates collections only under its prefix; use a name such as %q", p.Prefix+"acme")
	case !namePattern.MatchString(name) || len(name) > maxNameLength:
		return invalid("the name is not usable; use up to %d ASCII letters, digits and . _ / -", maxNameLength)
	}
	return nil
}

// Claim records that a collection belongs to p's prefix. The name has passed [Provision.CheckName].
// inUse says that the collection has been written to, or that a source is to feed it.
func Claim(
	ctx context.Context, system store.Collection, by audit.Actor, p *Provision, name string, inUse bool,
) (*Provisioned, error) {
	claim := &Provisioned{Collection: name, Prefix: p.Prefix, Created: time.Now().UTC().Truncate(time.Second)}
	err := system.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		if err := p.checkClaim(ctx, r, name, inUse); err != nil {
			return nil, err
		}
		changes := &model.Changeset{Records: []model.Record{model.JSONRecord(model.ProvisionedRecord, model.Digest(name), claim)}}
		entry := audit.Entry{Actor: by, Action: CreateCollectionAction, IDs: []string{name}}
		return changes, audit.Append(ctx, r, changes, entry)
	})
	if err != nil {
		return nil, err
	}
	return claim, nil
}

func (p *Provision) checkClaim(ctx context.Context, system store.Reader, name string, inUse bool) error {
	claims, err := ListProvisioned(ctx, system)
	if err != nil {
		return err
	}
	all, err := List(ctx, system)
	if err != nil {
		return err
	}
	own := 0
	for _, claim := range claims {
		if claim.Prefix == p.Prefix {
			own++
		}
	}
	earlier, isClaimed := claims[name]
	hasKey := slices.ContainsFunc(all, func(k Key) bool { return k.RoleIn(name) != "" })
	switch {
	case earlier.Prefix == p.Prefix:
		return usererr.New(usererr.Conflict, "that collection has been created already; make its keys, or choose another name")
	case own >= p.MaxCollections:
		return usererr.Errorf(usererr.Forbidden,
			"this key allows %d collections under its prefix; ask the operator for one with a higher --max-collections", p.MaxCollections)
	case inUse || isClaimed || hasKey:
		return usererr.New(usererr.Conflict, "that name is taken by a collection that this key does not manage; choose another")
	}
	return nil
}

// ListProvisioned returns the collections that provisioning keys have created, by name.
func ListProvisioned(ctx context.Context, system store.Reader) (map[string]Provisioned, error) {
	claims, err := store.Scan[Provisioned](ctx, system, model.ProvisionedRecord, "")
	if err != nil {
		return nil, err
	}
	byName := make(map[string]Provisioned, len(claims))
	for _, claim := range claims {
		byName[claim.Collection] = claim
	}
	return byName, nil
}

// GetProvisioned returns the zero value for a collection that no provisioning key has created.
func GetProvisioned(ctx context.Context, system store.Reader, name string) (Provisioned, error) {
	return store.Get[Provisioned](ctx, system, model.ProvisionedRecord, model.Digest(name))
}

// checkOverlap refuses a prefix that begins with another live key's, or that one begins with.
// Each of the two keys could take the other's names, and learn which are taken.
func (p *Provision) checkOverlap(ctx context.Context, system store.Reader) error {
	all, err := List(ctx, system)
	if err != nil {
		return err
	}
	for _, k := range all {
		if k.Provision == nil || k.Provision.Prefix == p.Prefix || !k.Live(time.Now()) {
			continue
		}
		other := k.Provision.Prefix
		if strings.HasPrefix(other, p.Prefix) || strings.HasPrefix(p.Prefix, other) {
			return usererr.Errorf(usererr.Conflict,
				"the prefix %q overlaps %q, which the key %s has; choose another, or revoke that key", p.Prefix, other, k.ID)
		}
	}
	return nil
}

// checkRoom refuses a provisioning key one more key for a collection that has too many.
func checkRoom(ctx context.Context, system store.Reader, terms Terms) error {
	all, err := List(ctx, system)
	if err != nil {
		return err
	}
	live := map[string]int{}
	for _, k := range all {
		if !k.Live(time.Now()) {
			continue
		}
		for _, g := range k.Grants {
			live[g.Collection]++
		}
	}
	for _, g := range terms.Grants {
		if live[g.Collection] >= maxLiveKeys {
			return usererr.Errorf(usererr.Forbidden, "the collection %q has %d live keys; revoke one first", g.Collection, maxLiveKeys)
		}
	}
	return nil
}
