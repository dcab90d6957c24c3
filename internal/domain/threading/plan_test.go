package threading

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A mailbox is a collection in SQLite. Package graphtest cannot be used here, since it imports this one.
type mailbox struct {
	store.Collection
	t *testing.T
}

func newMailbox(t *testing.T) mailbox {
	s, err := graph.Open(t.Context(), filepath.Join(t.TempDir(), "skein.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	c, err := (*store.Handle)(s).Collection("test")
	if err != nil {
		t.Fatal(err)
	}
	return mailbox{c, t}
}

func (b mailbox) commit(edit Edit) {
	b.t.Helper()
	err := b.Update(b.t.Context(), func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes := &model.Changeset{}
		if _, err := Plan(ctx, r, testNamespace, edit, changes); err != nil {
			return nil, err
		}
		for _, m := range edit.Relinked {
			changes.Writes = append(changes.Writes, model.Write{Message: m, New: true, Content: &model.Content{}})
		}
		return changes, nil
	})
	if err != nil {
		b.t.Fatal(err)
	}
}

// add commits each message in a transaction of its own.
func (b mailbox) add(specs ...spec) {
	b.t.Helper()
	for _, s := range specs {
		b.commit(Edit{Relinked: []*model.Message{s.message()}})
	}
}

func (b mailbox) remove(messageID string) {
	b.t.Helper()
	b.commit(Edit{Removed: []*model.Message{b.get(messageID)}})
}

func (b mailbox) all() []*model.Message {
	b.t.Helper()
	all, err := b.List(b.t.Context(), store.Page{Limit: 100})
	if err != nil {
		b.t.Fatal(err)
	}
	return all
}

func (b mailbox) get(messageID string) *model.Message {
	b.t.Helper()
	all := b.all()
	return all[slices.IndexFunc(all, func(m *model.Message) bool { return m.MessageID == messageID })]
}

// expect checks the shape of the threads, and that the stored threads and anchors are those of the messages.
func (b mailbox) expect(want string) {
	b.t.Helper()
	all := b.all()
	if got := shape(all); got != want {
		b.t.Errorf("got %q, want %q", got, want)
	}
	layout := LayoutOf(testNamespace, all)
	threads, err := b.Threads(b.t.Context(), slices.Collect(maps.Keys(layout.Threads)))
	if err != nil {
		b.t.Fatal(err)
	}
	if len(threads) != len(layout.Threads) {
		b.t.Errorf("%d threads are stored, want %d", len(threads), len(layout.Threads))
	}
	for _, thread := range threads {
		if want := layout.Threads[thread.ID].Count; thread.Count != want {
			b.t.Errorf("a thread counts %d messages, and has %d", thread.Count, want)
		}
	}
	anchors, err := b.Records(b.t.Context(), store.RecordQuery{Kind: model.AnchorRecord, Scan: true})
	if err != nil {
		b.t.Fatal(err)
	}
	if len(anchors) != len(layout.Anchors) {
		b.t.Errorf("%d anchors are stored, want %d", len(anchors), len(layout.Anchors))
	}
}

func TestMessagesThatArriveOneByOneArePlacedByTheSameRules(t *testing.T) {
	for _, c := range placementRules {
		t.Run(c.rule, func(t *testing.T) {
			backwards := slices.Clone(c.specs)
			slices.Reverse(backwards)
			for _, specs := range [][]spec{c.specs, backwards} {
				b := newMailbox(t)
				b.add(specs...)
				b.expect(c.want)
			}
		})
	}
}

func TestWhatARemovalDoesToAThread(t *testing.T) {
	for _, c := range []struct {
		rule   string
		specs  []spec
		remove string
		want   string
	}{
		{"a parent leaves a placeholder", []spec{{id: "a"}, {id: "b", claims: answers("a")}}, "a", "b>(a)"},
		{"the only link splits the thread", []spec{{id: "a"}, {id: "b", claims: answers("a")}, {id: "c", claims: answers("b")}}, "b", "a | c>(b)"},
		{"a cycle that is opened gets its edge back", []spec{{id: "a", claims: answers("c")}, {id: "b", claims: answers("a")}, {id: "c", claims: answers("b")}}, "b", "a>c c>(b)"},
		{"a conversation splits at the new pause", []spec{{id: "a", claims: inSales}, {id: "b", minute: 25, claims: inSales}, {id: "c", minute: 50, claims: inSales}}, "b", "a | c"},
		{"a line without replies returns to the conversation", []spec{{id: "a", claims: inSales}, {id: "b", minute: 1, claims: inSales}, {id: "r", minute: 2, claims: inChatThread("b")}}, "r", "a b"},
		{"an orphan finds the next best parent", []spec{{id: "a", text: report}, {id: "b", minute: 5, text: report}, {id: "c", minute: 9, text: "Good.", quotes: report}}, "b", "a c~a"},
	} {
		t.Run(c.rule, func(t *testing.T) {
			b := newMailbox(t)
			b.add(c.specs...)
			b.remove(c.remove)
			b.expect(c.want)
		})
	}
}

func TestWhichIDAThreadKeeps(t *testing.T) {
	for _, c := range []struct {
		rule   string
		specs  []spec
		remove string
		// founders maps a message to the founder of its thread.
		founders map[string]string
	}{
		{rule: "a parent that arrives late does not change it", specs: []spec{{id: "b", minute: 1, claims: answers("a")}, {id: "a"}}, founders: map[string]string{"a": "b"}},
		{rule: "in a merge the larger thread keeps it", specs: []spec{{id: "a"}, {id: "b", minute: 1}, {id: "c", minute: 2, claims: answers("b")}, {id: "d", minute: 3, claims: answers("a", "b")}}, founders: map[string]string{"a": "b"}},
		{rule: "in a merge of equals the earlier one keeps it", specs: []spec{{id: "b", minute: 1}, {id: "a"}, {id: "d", minute: 3, claims: answers("a", "b")}}, founders: map[string]string{"b": "a"}},
		{rule: "in a split it stays with the founder", specs: []spec{{id: "a"}, {id: "b", claims: answers("a")}, {id: "c", minute: 1, claims: answers("b")}, {id: "d", minute: 2, claims: answers("c")}}, remove: "b", founders: map[string]string{"a": "a", "d": "c"}},
	} {
		t.Run(c.rule, func(t *testing.T) {
			b := newMailbox(t)
			b.add(c.specs...)
			if c.remove != "" {
				b.remove(c.remove)
			}
			for member, founder := range c.founders {
				if b.get(member).Thread != model.ThreadOf(b.get(founder).ID) {
					t.Errorf("%s is not in the thread that %s founded", member, founder)
				}
			}
		})
	}
}

func TestARemovedFounderLeadsToWhatIsLeftOfItsThread(t *testing.T) {
	b := newMailbox(t)
	b.add(spec{id: "a"}, spec{id: "b", minute: 1, claims: answers("a")}, spec{id: "c", minute: 2, claims: answers("a")})
	founder := b.get("a").ID
	for _, step := range []struct{ remove, want string }{{"a", "b"}, {"b", "c"}, {"c", ""}} {
		b.remove(step.remove)
		successor, err := Successor(t.Context(), b, founder)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if successor != nil {
			got = successor.MessageID
		}
		if got != step.want {
			t.Errorf("without %s, the successor is %q, want %q", step.remove, got, step.want)
		}
	}
}
