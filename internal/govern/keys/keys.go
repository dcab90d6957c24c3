// Package keys makes and checks the keys that bound what an agent can reach.
package keys

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

const (
	// DefaultRate is in requests a minute.
	DefaultRate = 12_000
	maxGrants   = 100
	// secretPrefix lets a scanner recognise a key that has leaked.
	secretPrefix = "skein_"
)

// ErrUnknown is the same for a key that never was, has expired or is revoked.
var ErrUnknown = errors.New("the key is unknown, expired or revoked; make one with `skein keys create`")

// A Role is what a key may do in a collection. Each includes those before it.
type Role string

// The roles.
const (
	Read  Role = "read"
	Write Role = "write"
	Admin Role = "admin"
)

var roles = []Role{Read, Write, Admin}

// A Grant is a role in one collection.
type Grant struct {
	Collection string `json:"collection"`
	Role       Role   `json:"role" enum:"read,write,admin"`
}

// Terms are what a key is made with.
type Terms struct {
	Agent  string  `json:"agent" doc:"The name under which the key's work is recorded."`
	Grants []Grant `json:"grants" nullable:"false"`
	// Only is an address, or a domain behind "@".
	Only    string          `json:"only,omitempty" minLength:"1" doc:"Narrows a read key to the mail that this address or domain sent or received."`
	Expires time.Time       `json:"expires,omitzero"`
	Rate    int             `json:"rate,omitempty" doc:"Requests a minute."`
	Trust   model.Authority `json:"trust,omitempty" enum:"casual,normal,approved" doc:"The highest authority of its memories. By default approved for an admin, and otherwise normal."`
	Vault   bool            `json:"vault,omitempty" doc:"It may read and write memories of the type vault."`
}

// A Key is all that is kept of one. Its secret is not.
type Key struct {
	ID string `json:"id"`
	Terms
	Created time.Time `json:"created"`
	Revoked time.Time `json:"revoked,omitzero"`
}

// Collections returns those in which the key has at least the given role.
func (k *Key) Collections(least Role) (names []string) {
	for _, g := range k.Grants {
		if slices.Index(roles, g.Role) >= slices.Index(roles, least) {
			names = append(names, g.Collection)
		}
	}
	return names
}

// TrustIn returns the highest authority that the key can give a memory in a collection.
func (t *Terms) TrustIn(collection string) model.Authority {
	if slices.Contains(t.Grants, Grant{collection, Admin}) {
		return cmp.Or(t.Trust, model.Approved)
	}
	return cmp.Or(t.Trust, model.Normal)
}

// Actor names the key in sightings and in the audit log.
func (k *Key) Actor() string { return strings.TrimSuffix(k.Agent+"/"+k.ID, "/") }

// Live reports whether the key is neither revoked nor expired.
func (k *Key) Live(now time.Time) bool {
	return k.Revoked.IsZero() && (k.Expires.IsZero() || now.Before(k.Expires))
}

var (
	agentName = regexp.MustCompile(`^[\pL\pN][\pL\pN ._@-]*$`)
	party     = regexp.MustCompile(`^[^\s@*<>,]*@[^\s@*<>,]+\.[^\s@*<>,]+$`)
)

// Check puts the terms in their stored form, or says what is wrong with them.
func (t *Terms) Check(now time.Time) error {
	t.Only = strings.ToLower(t.Only)
	if t.Only != "" && !strings.Contains(t.Only, "@") {
		t.Only = "@" + t.Only
	}
	t.Expires = t.Expires.UTC()
	if t.Rate == 0 {
		t.Rate = DefaultRate
	}
	switch {
	case !agentName.MatchString(t.Agent) || utf8.RuneCountInString(t.Agent) > 64:
		return errors.New("the agent's name is not usable; use up to 64 letters, digits, spaces, dots and hyphens")
	case len(t.Grants) == 0 || len(t.Grants) > maxGrants:
		return fmt.Errorf("the key has %d collections; give it 1 to %d", len(t.Grants), maxGrants)
	case t.Only != "" && !party.MatchString(t.Only):
		return errors.New("a key is narrowed to one address or domain, as in bob@example.com or example.com")
	case !t.Expires.IsZero() && (!t.Expires.After(now) || t.Expires.Year() > 9999):
		return errors.New("the expiry is not in the future; choose a later one")
	case t.Agent == audit.Local:
		return errors.New("that name is the command line's own; give the agent another")
	case t.Trust != "" && t.Trust.Rank() < 0:
		return fmt.Errorf("unknown trust %q; use casual, normal or approved", t.Trust)
	case t.Rate < 0:
		return errors.New("the rate is negative; give it in requests a minute")
	}
	for i, g := range t.Grants {
		switch err := store.CheckName(g.Collection); {
		case err != nil:
			return err
		case !slices.Contains(roles, g.Role):
			return fmt.Errorf("unknown role %q; use read, write or admin", g.Role)
		case t.Only != "" && g.Role != Read:
			// What a write reports would tell it of mail that it cannot read.
			return errors.New("a narrowed key can only read; give it the role read")
		case slices.ContainsFunc(t.Grants[:i], func(earlier Grant) bool { return earlier.Collection == g.Collection }):
			return fmt.Errorf("the collection %q is named twice; give it one role", g.Collection)
		}
	}
	return nil
}

// A secret has 130 random bits, so a fast hash is as safe as a slow one. The id is
// the hash's beginning, which finds the record and tells nothing.
type record struct {
	Key
	Hash string `json:"hash"`
}

// Hash returns what is stored in place of a random secret.
func Hash(secret string) string {
	digest := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(digest[:])
}

func hash(secret string) (id, sum string) {
	sum = Hash(secret)
	return sum[:16], sum
}

// Create stores a key on terms that have passed [Terms.Check], and returns its
// secret, which cannot be had again.
func Create(ctx context.Context, system store.Collection, by audit.Actor, terms Terms) (key *Key, secret string, _ error) {
	secret = secretPrefix + strings.ToLower(rand.Text())
	r := record{Key: Key{Terms: terms, Created: time.Now().UTC().Truncate(time.Second)}}
	r.ID, r.Hash = hash(secret)
	return &r.Key, secret, system.Update(ctx, func(ctx context.Context, reader store.Reader) (*model.Changeset, error) {
		return r.write(ctx, reader, by, "create key")
	})
}

func (r *record) write(ctx context.Context, reader store.Reader, by audit.Actor, action string) (*model.Changeset, error) {
	changes := &model.Changeset{Records: []model.Record{model.JSONRecord(model.KeyRecord, r.ID, r)}}
	return changes, audit.Append(ctx, reader, changes, audit.Entry{Actor: by, Action: action, IDs: []string{r.ID}})
}

// Revoke ends a key at once. It stays listed, so that the audit log can be read.
func Revoke(ctx context.Context, system store.Collection, by audit.Actor, id string) error {
	return system.Update(ctx, func(ctx context.Context, reader store.Reader) (*model.Changeset, error) {
		r, err := store.Get[*record](ctx, reader, model.KeyRecord, id)
		switch {
		case err != nil:
			return nil, err
		case r == nil:
			return nil, errors.New("no key has that id; `skein keys list` shows them")
		case !r.Revoked.IsZero():
			return &model.Changeset{}, nil
		}
		r.Revoked = time.Now().UTC().Truncate(time.Second)
		return r.write(ctx, reader, by, "revoke key")
	})
}

// Find returns the live key with the given secret, or [ErrUnknown].
func Find(ctx context.Context, system store.Reader, secret string) (*Key, error) {
	id, sum := hash(secret)
	r, err := store.Get[*record](ctx, system, model.KeyRecord, id)
	if err != nil {
		return nil, err
	}
	if r == nil || r.Hash != sum || !r.Live(time.Now()) {
		return nil, ErrUnknown
	}
	return &r.Key, nil
}

// List returns all keys, oldest first.
func List(ctx context.Context, system store.Reader) ([]Key, error) {
	all, err := store.Scan[Key](ctx, system, model.KeyRecord, "")
	slices.SortStableFunc(all, func(a, b Key) int { return a.Created.Compare(b.Created) })
	return all, err
}
