package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/store"
)

// A Receipt is the reply to a write.
type Receipt struct {
	Memory
	Repeat     bool       `json:"repeat,omitempty" doc:"The memory was there, and has gained the sources."`
	Supersedes []model.ID `json:"supersedes,omitempty"`
	Similar    []Memory   `json:"similar,omitempty" doc:"Current memories that this one may be meant to replace."`
}

// A Resolver returns the message that a name stands for, or nil.
type Resolver func(ctx context.Context, in store.View, name string) (*model.Message, error)

// Remember writes a memory, or adds its sources to one that says the same.
func (s *Store) Remember(ctx context.Context, agent Agent, d Input, resolve Resolver) (*Receipt, error) {
	if err := d.settle(agent); err != nil {
		return nil, err
	}
	fresh := &record{
		ID: uuid.New(), Type: d.Type, Subject: d.Subject, Key: d.Key, Owner: agent.Name, Private: d.Visibility == "agent", Pinned: d.Pinned,
		Versions: []version{{Text: d.Text, Metadata: d.Metadata, Expires: d.Expires}},
	}
	if err := s.screen(ctx, fresh); err != nil {
		return nil, err
	}
	fresh.Vector = s.vectorOf(ctx, fresh)
	known, err := s.mirror.Load(ctx, s.collection)
	if err != nil {
		return nil, err
	}
	a, err := known.assertionOf(ctx, s.collection, agent, d, resolve)
	if err != nil {
		return nil, err
	}

	var (
		written *record
		before  *book
	)
	after, err := s.update(ctx, agent, "remember", func(ctx context.Context, r store.Reader, e *Edit) error {
		if err := e.before.checkSources(ctx, r, a.Sources); err != nil {
			return err
		}
		a.Stamp = model.Stamp{Writer: agent.Writer, Time: model.Now()}
		a.Observed = cmp.Or(a.Observed, a.Time)
		before = e.before
		written = e.assert(agent, fresh, a)
		return nil
	})
	if err != nil {
		return nil, err
	}
	receipt := &Receipt{Memory: s.show(after, agent, written), Repeat: written.ID != fresh.ID, Similar: s.similar(after, agent, written)}
	was := before.standings(agent.Name, time.Time{})
	now := after.standings(agent.Name, time.Time{})
	for _, r := range before.all {
		if was[r.ID] != nil && was[r.ID].status == Current && now[r.ID].other == written.ID {
			receipt.Supersedes = append(receipt.Supersedes, r.ID)
		}
	}
	return receipt, nil
}

// screen passes all of r's words through the gate.
func (s *Store) screen(ctx context.Context, r *record) error {
	policy, err := gate.Load(ctx, s.collection)
	if err != nil {
		return err
	}
	v := r.latest()
	r.Hold = nil
	v.Flags = nil
	r.rewrite(v, func(text string) string {
		screened, hold, flags := policy.ScreenMemory(text, r.Type == Vault)
		r.Hold = r.Hold.With(hold)
		v.Flags = model.Union(v.Flags, flags)
		return screened
	})
	return nil
}

// assertionOf looks up what a draft names.
func (b *book) assertionOf(ctx context.Context, c store.View, agent Agent, d Input, resolve Resolver) (assertion, error) {
	a := assertion{Observed: d.Observed, Inferred: d.Inferred, Authority: d.Authority, Admin: agent.Admin}
	for _, name := range d.Sources {
		if r, err := b.find(agent, name); err == nil {
			a.Sources = append(a.Sources, Source{ID: r.ID, Type: FromMemory})
			continue
		}
		m, err := resolve(ctx, c, name)
		if err != nil {
			return a, err
		} else if m == nil {
			return a, usererr.Errorf(usererr.NotFound, "the source %q is no message or memory here, or is held; use an id from a search", name)
		}
		// A sender chooses the date, and must not get to outlast what is said later.
		if d.Observed.IsZero() && m.Date.After(a.Observed) && m.Date.Before(time.Now()) {
			a.Observed = m.Date
		}
		a.Sources = append(a.Sources, Source{ID: m.ID, Type: FromMessage})
	}
	for _, name := range d.Supersedes {
		r, err := b.find(agent, name)
		if err != nil || !agent.recalls(r) || (r.Type == Vault) != (d.Type == Vault) {
			return a, usererr.Errorf(usererr.NotFound, "%q is no memory that this one can supersede; use an id from a recall", name)
		}
		a.Supersedes = append(a.Supersedes, r.ID)
	}
	return a, nil
}

// checkSources runs under the write lock, so no source is held or forgotten meanwhile.
func (b *book) checkSources(ctx context.Context, r store.Reader, sources []Source) error {
	var messages []model.ID
	for _, s := range sources {
		if s.Type == FromMessage {
			messages = append(messages, s.ID)
		} else if !b.sound[s.ID] || b.own(b.byID[s.ID]).status == InReview {
			return usererr.Errorf(usererr.Invalid, "the source %s is held; it can be one once `skein review` has released it", s.ID)
		}
	}
	if len(messages) == 0 {
		return nil
	}
	found, err := r.Messages(ctx, store.Selection{IDs: messages})
	if stored := model.ByID(found); err == nil && slices.ContainsFunc(messages, func(id model.ID) bool { return stored[id] == nil }) {
		return usererr.Errorf(usererr.NotFound, "a source has just been held or removed; search again")
	}
	return err
}

// assert adds an assertion to the memory that says exactly what fresh does, or else to
// fresh. Nothing less than equal words is a repeat: "$349" is very like "$299".
func (e *Edit) assert(agent Agent, fresh *record, a assertion) *record {
	v := fresh.latest()
	i := slices.IndexFunc(e.before.all, func(r *record) bool {
		return r.saysTheSame(fresh) && (r.Hold == nil) == (fresh.Hold == nil) && e.before.sound[r.ID] == (fresh.Hold == nil)
	})
	if i < 0 {
		v.Stamp, fresh.Assertions, e.changed[fresh.ID] = a.Stamp, []assertion{a}, fresh
		return fresh
	}
	r := e.touch(e.before.all[i])
	a.Sources = slices.DeleteFunc(slices.Clone(a.Sources), func(s Source) bool { return s.ID == r.ID })
	r.Assertions = append(r.Assertions, a)
	if agent.mayChange(r) && !includes(r.latest().Metadata, v.Metadata) {
		wider := *r.latest()
		wider.Stamp = a.Stamp
		wider.Metadata = maps.Clone(v.Metadata)
		maps.Copy(wider.Metadata, r.latest().Metadata)
		r.Versions = append(r.Versions, wider)
	}
	return r
}

// saysTheSame reports whether two memories tell the same readers the same thing, for as long.
func (r *record) saysTheSame(other *record) bool {
	v := r.latest()
	w := other.latest()
	sameReaders := r.Type == other.Type && r.Pinned == other.Pinned && r.Private == other.Private && (!r.Private || r.Owner == other.Owner)
	return sameReaders && v.Expires.Equal(w.Expires) && agree(v.Metadata, w.Metadata) &&
		fold(v.Text) == fold(w.Text) && fold(r.Subject) == fold(other.Subject) && r.slot() == other.slot()
}

// includes reports whether all has each entry of some.
func includes(all, some map[string]string) bool {
	for name, value := range some {
		if have, ok := all[name]; !ok || have != value {
			return false
		}
	}
	return true
}

// agree reports whether no name has two values.
func agree(a, b map[string]string) bool {
	for name, value := range a {
		if other, ok := b[name]; ok && other != value {
			return false
		}
	}
	return true
}

// MaxBulk is the most inputs that [Store.RememberAll] takes.
const MaxBulk = 1000

// RememberAll writes many memories, and returns a receipt for each.
func (s *Store) RememberAll(ctx context.Context, agent Agent, inputs []Input, resolve Resolver) ([]*Receipt, error) {
	receipts := make([]*Receipt, len(inputs))
	for i, input := range inputs {
		receipt, err := s.Remember(ctx, agent, input, resolve)
		if err != nil {
			return nil, err
		}
		receipt.Similar = nil
		receipts[i] = receipt
	}
	return receipts, nil
}
