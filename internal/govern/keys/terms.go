package keys

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

const (
	// DefaultRate is in requests a minute.
	DefaultRate   = 12_000
	maxGrants     = 100
	maxAgentRunes = 64
)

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

// Terms say what a key may do, and for how long.
type Terms struct {
	Agent  string  `json:"agent" doc:"The name under which the key's work is recorded."`
	Grants []Grant `json:"grants" nullable:"false"`
	// Only is an address, or "@" and a domain.
	Only    string          `json:"only,omitempty" minLength:"1" doc:"Narrows a read key to the mail that this address or domain sent or received."`
	User    string          `json:"user,omitempty" minLength:"1" doc:"Binds the key to one user. It writes only that user's memories and conversations, and reads no other user's."`
	Expires time.Time       `json:"expires,omitzero"`
	Rate    int             `json:"rate,omitempty" doc:"Requests a minute."`
	Trust   model.Authority `json:"trust,omitempty" enum:"casual,normal,approved" doc:"The highest authority of its memories. By default approved for an admin, and otherwise normal."`
	Vault   bool            `json:"vault,omitempty" doc:"It may read and write memories of the type vault."`

	Provision *Provision `json:"provision,omitempty" readOnly:"true" doc:"Marks a provisioning key, which only the command line makes."`
}

// RoleIn returns the role in a collection, or "" if there is none.
func (t *Terms) RoleIn(collection string) Role {
	for _, g := range t.Grants {
		if g.Collection == collection {
			return g.Role
		}
	}
	return ""
}

// AdminTrust returns the highest authority that the key has where it is an admin, and so can pass on.
func (t *Terms) AdminTrust() model.Authority { return cmp.Or(t.Trust, model.Approved) }

// TrustIn returns the highest authority that the key can give a memory in a collection.
func (t *Terms) TrustIn(collection string) model.Authority {
	if t.RoleIn(collection) == Admin {
		return t.AdminTrust()
	}
	return cmp.Or(t.Trust, model.Normal)
}

// Reach says in words what the key can get at, as in "read acme, only mail with bob@example.com".
func (t *Terms) Reach() string {
	if t.Provision != nil {
		return fmt.Sprintf("provision %s* (up to %d)", t.Provision.Prefix, t.Provision.MaxCollections)
	}
	var parts []string
	for _, g := range t.Grants {
		parts = append(parts, fmt.Sprintf("%s %s", g.Role, g.Collection))
	}
	if t.Only != "" {
		parts = append(parts, "only mail with "+t.Only)
	}
	if t.User != "" {
		parts = append(parts, "for the user "+t.User)
	}
	return strings.Join(parts, ", ")
}

var (
	agentPattern = regexp.MustCompile(`^[\pL\pN][\pL\pN ._@-]*$`)
	partyPattern = regexp.MustCompile(`^[^\s@*<>,]*@[^\s@*<>,]+\.[^\s@*<>,]+$`)
)

// Check puts the terms in their stored form, or returns a mistake that says what is wrong with them.
func (t *Terms) Check(now time.Time) error {
	t.Only = strings.ToLower(t.Only)
	if t.Only != "" && !strings.Contains(t.Only, "@") {
		t.Only = "@" + t.Only
	}
	if err := memory.CheckUser(t.User); err != nil {
		return err
	}
	t.User = memory.FoldUser(t.User)
	t.Expires = t.Expires.UTC()
	t.Rate = cmp.Or(t.Rate, DefaultRate)

	switch {
	case !agentPattern.MatchString(t.Agent) || utf8.RuneCountInString(t.Agent) > maxAgentRunes:
		return invalid("the agent's name is not usable; use up to %d letters, digits, spaces, dots and hyphens", maxAgentRunes)
	case t.Only != "" && !partyPattern.MatchString(t.Only):
		return invalid("a key is narrowed to one address or domain, as in bob@example.com or example.com")
	case !t.Expires.IsZero() && (!t.Expires.After(now) || t.Expires.Year() > 9999):
		return invalid("the expiry is not in the future; choose a later one")
	case t.Agent == audit.Local:
		return invalid("that name is the command line's own; give the agent another")
	case t.Trust != "" && t.Trust.Rank() < 0:
		return invalid("unknown trust %q; use casual, normal or approved", t.Trust)
	case t.Rate < 0:
		return invalid("the rate is negative; give it in requests a minute")
	case t.Provision != nil:
		return t.checkProvision()
	}
	return t.checkGrants()
}

func (t *Terms) checkGrants() error {
	if len(t.Grants) == 0 || len(t.Grants) > maxGrants {
		return invalid("the key has %d collections; give it 1 to %d", len(t.Grants), maxGrants)
	}
	named := map[string]bool{}
	for _, g := range t.Grants {
		if err := store.CheckName(g.Collection); err != nil {
			return invalid("%v", err)
		}
		switch {
		case !slices.Contains(roles, g.Role):
			return invalid("unknown role %q; use read, write or admin", g.Role)
		case t.Only != "" && g.Role != Read:
			// The answer to a write would tell the key of mail that it cannot read.
			return invalid("a narrowed key can only read; give it the role read")
		case t.User != "" && g.Role == Admin:
			// An admin reviews, forgets and makes keys for everyone.
			return invalid("a key that is bound to a user cannot be an admin; give it the role read or write")
		case named[g.Collection]:
			return invalid("the collection %q is named twice; give it one role", g.Collection)
		}
		named[g.Collection] = true
	}
	return nil
}

func invalid(format string, args ...any) error {
	return usererr.Errorf(usererr.Invalid, format, args...)
}
