package service

import (
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/entities"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// ForAnswering returns the session with which to gather the context of an exchange, and a notice if that lacks
// what is the sender's own. Its user is the session's, or else the exchange's correspondent if no other
// outsider would read the answer. Unless the key is bound or narrowed, all of that person's linked handles count.
func (s *Session) ForAnswering(ctx context.Context, collection string, e Exchange) (_ *Session, notice string, _ error) {
	collections, err := s.collections(keys.Read, collection)
	if err != nil {
		return nil, "", err
	}
	if s.users.all || s.key.User != "" {
		return s, "", nil
	}
	scope := userScope{user: s.users.user, linked: map[string][]string{}}
	isNamed := scope.user != ""
	if !isNamed {
		scope.user = e.Correspondent
	}
	if scope.user == "" || s.key.Only != "" && scope.user != s.key.Only {
		return s, "", nil
	}
	for _, c := range collections {
		scope.linked[c.Name()], err = s.linkedHandles(ctx, c, scope.user)
		if err != nil {
			return nil, "", err
		}
	}
	if isNamed || e.Message == nil { // The caller vouches for the user or the address that it gave.
		return s.with(scope), "", nil
	}
	owner, err := s.owner(ctx, e.Collection)
	if err != nil {
		return nil, "", err
	}
	doubt := readership{Exchange: e, owner: owner, person: scope.in(e.Collection)}.doubt()
	if doubt == "" {
		return s.with(scope), "", nil
	}
	isAnyLeftOut, err := ownsAnything(ctx, collections, scope)
	if err != nil || !isAnyLeftOut {
		return s, "", err
	}
	return s, "the sender's own memories and conversations are left out, since " + doubt + "; name the user if you are sure", nil
}

// A readership judges who would read the answer to a stored message.
type readership struct {
	Exchange
	owner inbox.Owner
	// person has the correspondent's handles.
	person []string
}

// doubt says why the answer might reach an outsider other than the correspondent, or returns "".
func (r readership) doubt() string {
	m := r.Message
	switch {
	case slices.Contains(m.Flags, gate.DistrustedSender):
		return "the address in From may be forged"
	case r.isNamedByReplyTo():
		return "only Reply-To names them, which anyone can write"
	case m.List != "":
		return "the mail came through a mailing list"
	case m.Kind == model.Chat && !r.isDirectChat():
		return "others may read this chat"
	case slices.ContainsFunc(r.Reply.To, r.isOutsider): // Anyone can put another's address in From, and their own in Reply-To.
		return "the reply goes to another address"
	case r.owner.IsZero() && len(m.To)+len(m.Cc) == 1:
		return "" // The collection does not know its own addresses, and takes a mail's only recipient for one.
	case slices.ContainsFunc(r.Reply.Cc, r.isOutsider):
		return "a reply to all also goes to someone else"
	}
	return ""
}

func (r readership) isNamedByReplyTo() bool {
	isCorrespondent := func(a model.Address) bool { return a.Address == r.Correspondent }
	return !isCorrespondent(r.Message.From) && slices.ContainsFunc(r.Message.ReplyTo, isCorrespondent)
}

// isDirectChat reports whether a line is known to be between the correspondent and one other. It
// proves nothing that nobody else has written in a chat, since its members are not stored.
func (r readership) isDirectChat() bool {
	m := r.Message
	if m.Claims.Channel == "" {
		recipients := slices.Concat(m.To, m.Cc)
		return len(recipients) > 0 && !slices.ContainsFunc(recipients, r.isOutsider)
	}
	isAtSlack := strings.HasPrefix(m.Claims.Channel, "slack:D")
	isAtTelegram := strings.HasPrefix(m.Claims.Channel, "telegram:user")
	return isAtSlack || isAtTelegram
}

// isOutsider reports whether an address is neither the correspondent's, nor an own one, nor a colleague's.
func (r readership) isOutsider(a model.Address) bool {
	return !slices.Contains(r.person, a.Address) && !r.owner.Is(a) && !r.isColleague(a)
}

// isColleague reports whether an address is at the domain of an own one. That
// domain must be an organisation's: two people at gmail.com are no colleagues.
func (r readership) isColleague(a model.Address) bool {
	domain := model.DomainOf(a.Address)
	isAtDomain := func(own string) bool { return strings.HasSuffix(own, "@"+domain) }
	if domain == "" || !slices.ContainsFunc(r.owner.Addresses, isAtDomain) {
		return false
	}
	probe := &model.Message{Kind: model.Email}
	probe.From = model.Address{Address: a.Address}
	isOrganization := func(found model.Mention) bool { return found.Kind == model.Organization }
	return slices.ContainsFunc(entities.Find(model.NamespaceOf(r.Collection), probe), isOrganization)
}

// ownsAnything reports whether one of the users has a memory or a turn.
func ownsAnything(ctx context.Context, collections []store.Collection, scope userScope) (bool, error) {
	for _, c := range collections {
		users := scope.in(c.Name())
		hasMemory, err := memory.HasAny(ctx, c, users)
		if err != nil || hasMemory {
			return hasMemory, err
		}
		facets := index.UserFacets(users)
		for turns, err := range store.Pages(ctx, c, store.Page{Filter: store.Filter{Any: [][]string{facets}}, Limit: 1}) {
			if err != nil || len(turns) > 0 {
				return err == nil, err
			}
		}
	}
	return false, nil
}
