package transfer

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/audit"
	"github.com/skein/skein/internal/memory"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// A memory's status follows from all others, so they are read and written together.
var allMemories = store.RecordQuery{Kind: model.MemoryRecord, Scan: true}

// operator sees every memory, and has none of its own.
var operator = memory.Agent{Writer: audit.Local, Admin: true, Vault: true}

// A supposed collection has some memories in place of its own, so that package memory can
// say what follows from them before they are stored.
type supposed struct {
	store.Collection
	memories, news []model.Record
}

func (p *pair) suppose(ctx context.Context, memories values) (*supposed, error) {
	s := &supposed{Collection: p.to, memories: values{}.changesTo(memories, model.MemoryRecord)}
	changes := &model.Changeset{Records: slices.Clip(s.memories)}
	err := store.Announce(ctx, s, changes, model.MemoryRecord)
	s.news = changes.Records[len(s.memories):]
	return s, err
}

func (s *supposed) Records(_ context.Context, q store.RecordQuery) ([]model.Record, error) {
	if q.Kind == model.NewsRecord {
		return s.news, nil
	}
	return s.memories, nil
}

// present returns memories as they would be if there were no others.
func (p *pair) present(ctx context.Context, memories values) ([]memory.Memory, error) {
	s, err := p.suppose(ctx, memories)
	if err != nil {
		return nil, err
	}
	shelf, all := memory.NewShelf(store.NewHandle(nil), s, nil), make([]memory.Memory, len(memories))
	for i, id := range slices.Sorted(maps.Keys(memories)) {
		if all[i], err = shelf.Get(ctx, operator, id, nil); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// nodes returns the nodes of some memories by their records' keys.
func (p *pair) nodes(ctx context.Context, memories values) (map[string]*model.MemoryNode, error) {
	all, err := p.present(ctx, memories)
	nodes := map[string]*model.MemoryNode{}
	for _, m := range all {
		if m.Status == memory.Expired { // A node does not change with the time.
			m.Status = memory.Current
		}
		n := &model.MemoryNode{ID: m.ID, Text: m.Text, Type: m.Type, Subject: m.Subject, Key: m.Key, Status: string(m.Status), Writer: m.Writer, Observed: m.Observed}
		for _, source := range m.Sources {
			n.DerivedFrom = append(n.DerivedFrom, source.ID)
		}
		nodes[m.ID.String()] = n
	}
	for _, m := range all {
		if successor := nodes[m.SupersededBy.String()]; successor != nil {
			successor.Supersedes = append(successor.Supersedes, m.ID)
		}
	}
	return nodes, err
}

// planMemories returns the changes that turn the stored memories into the wanted ones, with
// their nodes, and the number of those that it writes.
func (p *pair) planMemories(ctx context.Context, r store.Reader, stored, wanted values) (_ *model.Changeset, written int, _ error) {
	changes := &model.Changeset{Records: stored.changesTo(wanted, model.MemoryRecord)}
	if changes.Empty() {
		return changes, 0, nil
	}
	drawn, err := p.nodes(ctx, stored)
	if err != nil {
		return nil, 0, err
	}
	nodes, err := p.nodes(ctx, wanted)
	if err != nil {
		return nil, 0, err
	}
	for _, record := range changes.Records {
		if delete(drawn, record.Key); record.Value != nil {
			written++
		} else if id, err := uuid.Parse(record.Key); err == nil {
			changes.DropMemories = append(changes.DropMemories, id)
		}
	}
	for key, n := range nodes {
		if !reflect.DeepEqual(n, drawn[key]) {
			changes.Memories = append(changes.Memories, *n)
		}
	}
	return changes, written, store.Announce(ctx, r, changes, model.MemoryRecord)
}
