package edits

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/heldstore"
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

// commit applies an update in one transaction, as a sync does.
func (b mailbox) commit(update SourceUpdate) (counts Counts, unknown []int) {
	b.t.Helper()
	err := b.Update(b.t.Context(), func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		set := New(r, model.NamespaceOf(b.Name()), true)
		err := set.LoadFor(ctx, &update)
		if err != nil {
			return nil, err
		}
		for _, c := range update.Copies {
			set.AddCopy(c)
		}
		unknown = set.Revise(&update)
		changes := &model.Changeset{}
		counts, err = set.Plan(ctx, "work", false, changes)
		return changes, err
	})
	if err != nil {
		b.t.Fatal(err)
	}
	return counts, unknown
}

// contents describes each message as its text, its sightings with their labels, and its roles.
func (b mailbox) contents() (lines []string) {
	b.t.Helper()
	ctx := b.t.Context()
	messages, err := b.List(ctx, store.Page{Limit: 100, Bodies: true})
	if err != nil {
		b.t.Fatal(err)
	}
	for m, err := range heldstore.All(ctx, b) {
		if err != nil {
			b.t.Fatal(err)
		}
		messages = append(messages, m)
	}
	unsighted, err := b.Records(ctx, store.RecordQuery{Kind: model.UnsightedRecord, Scan: true})
	if err != nil {
		b.t.Fatal(err)
	}
	for _, m := range messages {
		words := []string{m.Text + ":"}
		for _, s := range m.Sightings {
			words = append(words, strings.Join(append([]string{s.Place + "/" + s.ProviderID}, s.Labels...), "+"))
		}
		isUnsighted := slices.ContainsFunc(unsighted, func(r model.Record) bool { return r.Key == m.ID.String() })
		roles := map[string]bool{"twin": m.TwinOf != model.None, "stands-in": m.StandsIn, "held": m.Hold != nil, "unsighted": isUnsighted}
		for _, role := range []string{"twin", "stands-in", "held", "unsighted"} {
			if roles[role] {
				words = append(words, role)
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	slices.Sort(lines)
	return lines
}

func adding(messages ...*model.Message) (update SourceUpdate) {
	for _, m := range messages {
		update.Copies = append(update.Copies, Copy{Message: m})
	}
	return update
}

func TestWhetherACopyIsAKnownMessageOrATwin(t *testing.T) {
	const text = "The rent is due on Friday."
	restored := func(m *model.Message, variant string) Copy {
		m.Variant = variant
		return Copy{Message: m, Restored: true}
	}
	for _, c := range []struct {
		rule   string
		copies []Copy
		want   []string
	}{
		{"the same bytes are one message", adding(mail("a"), mail("a", inArchive)).Copies, []string{"a: inbox/1 archive/7"}},
		{"an added footer is the same message", adding(mail(text), mail(text+"\n\nScanned for viruses.", inArchive)).Copies, []string{text + ": inbox/1 archive/7"}},
		{"other text is a twin", adding(mail("a"), mail("b", inArchive)).Copies, []string{"a: inbox/1", "b: archive/7 twin"}},
		{"a copy of a twin finds that twin", adding(mail("a"), mail("b", inArchive), mail("b", seenAs(item("sent", "3")))).Copies, []string{"a: inbox/1", "b: archive/7 sent/3 twin"}},
		{"an editable message has no twins", adding(mail("a", editable), mail("b", editable)).Copies, []string{"b: inbox/1"}},
		{"a twin stands in for a held first message", adding(mail("a", spam), mail("b", inArchive)).Copies, []string{"a: inbox/1 held", "b: archive/7 twin stands-in"}},
		{"a twin that stands in goes on doing so", adding(mail("a", spam), mail("c", inArchive), mail("b", seenAs(item("sent", "3")))).Copies, []string{"a: inbox/1 held", "b: sent/3 twin", "c: archive/7 twin stands-in"}},
		{"a held copy with more text waits as a twin", adding(mail("The rent is", partial), mail(text, inArchive, spam)).Copies, []string{text + ": archive/7 twin held", "The rent is: inbox/1"}},
		{"an export's twin may be read before its first", []Copy{restored(mail("b", inArchive), "v"), restored(mail("a"), "")}, []string{"a: inbox/1", "b: archive/7 twin"}},
		{"a provider may reuse an id for another message", adding(mail("a"), mail("b", withID("m2"))).Copies, []string{"a: unsighted", "b: inbox/1"}},
	} {
		t.Run(c.rule, func(t *testing.T) {
			together := newMailbox(t)
			together.commit(SourceUpdate{Copies: c.copies})
			apart := newMailbox(t)
			for _, one := range c.copies {
				apart.commit(SourceUpdate{Copies: []Copy{one}})
			}
			for how, b := range map[string]mailbox{"in one batch": together, "one by one": apart} {
				if got := b.contents(); !slices.Equal(got, c.want) {
					t.Errorf("%s: got %q, want %q", how, got, c.want)
				}
			}
		})
	}
}

func TestWhatASourceSaysAboutKnownItems(t *testing.T) {
	// asOf returns item 1 of the inbox as it was on a day, or undated for day 0.
	asOf := func(n int, labels ...string) model.Sighting {
		s := item("inbox", "1")
		s.Labels = labels
		s.Time = day(5)
		if n > 0 {
			s.AsOf = day(n)
		}
		return s
	}
	changed := func(s model.Sighting) SourceUpdate { return SourceUpdate{Changed: []model.Sighting{s}} }
	withdrawn := func(s model.Sighting) SourceUpdate { return SourceUpdate{Withdrawn: []model.Sighting{s}} }
	removed := SourceUpdate{Removed: []model.Sighting{item("inbox", "1")}}
	listing := func(l Listing) SourceUpdate {
		l.Source = "work"
		return SourceUpdate{Listings: []Listing{l}}
	}
	for _, c := range []struct {
		rule    string
		updates []SourceUpdate
		want    string
	}{
		{"a change replaces the labels", []SourceUpdate{changed(asOf(6, "read"))}, "a: inbox/1+read"},
		{"an undated change does too", []SourceUpdate{changed(asOf(0, "read"))}, "a: inbox/1+read"},
		{"a change that arrives late is ignored", []SourceUpdate{changed(asOf(4, "read"))}, "a: inbox/1+new"},

		{"a removal keeps the message, as unsighted", []SourceUpdate{removed}, "a: unsighted"},
		{"a moved message is sighted again", []SourceUpdate{removed, adding(mail("a", inArchive))}, "a: archive/7"},

		{"a withdrawal of the last sighting deletes the message", []SourceUpdate{withdrawn(asOf(6))}, ""},
		{"a withdrawal leaves the other sightings", []SourceUpdate{adding(mail("a", inArchive)), withdrawn(asOf(6))}, "a: archive/7"},
		{"a withdrawal that arrives late is ignored", []SourceUpdate{withdrawn(asOf(4))}, "a: inbox/1+new"},
		{"an older copy does not undo a withdrawal", []SourceUpdate{withdrawn(asOf(7)), adding(mail("a", seenAs(asOf(6))))}, ""},
		{"a newer copy does", []SourceUpdate{withdrawn(asOf(7)), adding(mail("a", seenAs(asOf(8))))}, "a: inbox/1"},
		{"a listing does not erase a withdrawal", []SourceUpdate{withdrawn(asOf(7)), listing(Listing{Place: "inbox"}), adding(mail("a", seenAs(asOf(6))))}, ""},

		{"a listing keeps what it names", []SourceUpdate{listing(Listing{Place: "inbox", ProviderIDs: []string{"1"}})}, "a: inbox/1+new"},
		{"a listing removes what it lacks", []SourceUpdate{listing(Listing{Place: "inbox", ProviderIDs: []string{"2"}})}, "a: unsighted"},
		{"a listing covers only its own place", []SourceUpdate{listing(Listing{Place: "archive"})}, "a: inbox/1+new"},
		{"a listing keeps what arrived after it began", []SourceUpdate{listing(Listing{Place: "inbox", Started: day(4)})}, "a: inbox/1+new"},
		{"a listing removes what arrived before it began", []SourceUpdate{listing(Listing{Place: "inbox", Started: day(6)})}, "a: unsighted"},
	} {
		t.Run(c.rule, func(t *testing.T) {
			b := newMailbox(t)
			b.commit(adding(mail("a", seenAs(asOf(5, "new")))))
			for _, update := range c.updates {
				b.commit(update)
			}
			if got := strings.Join(b.contents(), "; "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAChangeToAMissingOrPartialMessageAsksForIt(t *testing.T) {
	b := newMailbox(t)
	b.commit(adding(mail("whole"), mail("part", withID("m2"), inArchive, partial)))
	_, unknown := b.commit(SourceUpdate{Changed: []model.Sighting{item("inbox", "1"), item("archive", "7"), item("inbox", "9")}})
	if !slices.Equal(unknown, []int{1, 2}) {
		t.Errorf("the unknown changes are %v, want the second and the third", unknown)
	}
}

func TestWhatAPlanCounts(t *testing.T) {
	b := newMailbox(t)
	for _, step := range []struct {
		rule   string
		update SourceUpdate
		want   Counts
	}{
		{"a new message", adding(mail("a")), Counts{New: 1, Copied: 1}},
		{"the same again is no change", adding(mail("a")), Counts{}},
		{"a further sighting", adding(mail("a", inArchive)), Counts{Updated: 1, Copied: 1}},
		{"a removal is no copy", SourceUpdate{Removed: []model.Sighting{item("archive", "7")}}, Counts{Updated: 1}},
		{"a new hold", adding(mail("a", spam)), Counts{Updated: 1, Copied: 1, Held: 1}},
		{"a hold counts once", adding(mail("a", inArchive, spam)), Counts{Updated: 1, Copied: 1}},
	} {
		if got, _ := b.commit(step.update); got != step.want {
			t.Errorf("%s: got %+v, want %+v", step.rule, got, step.want)
		}
	}
}

func TestWhenAMessageIsListedAsUnsighted(t *testing.T) {
	sighted := mail("a")
	unsighted := mail("a", seenAs())
	for _, c := range []struct {
		rule          string
		before, after *model.Message
		dropped       bool
		source        string
		want          string
	}{
		{rule: "it loses its last sighting", before: sighted, after: unsighted, source: "work", want: `["work"]`},
		{rule: "it is new and has none", after: unsighted, source: "work", want: `["work"]`},
		{rule: "no source is responsible", before: sighted, after: unsighted, want: "[]"},
		{rule: "it keeps a sighting", before: sighted, after: sighted, source: "work", want: "[]"},
		{rule: "it is listed already, and keeps its first source", before: unsighted, after: unsighted, source: "other", want: "[]"},
		{rule: "it is seen again, and the record is deleted", before: unsighted, after: sighted, source: "work", want: `[""]`},
		{rule: "it is deleted, and so is the record", before: unsighted, after: unsighted, dropped: true, want: `[""]`},
		{rule: "it is deleted, and had no record", before: sighted, after: unsighted, dropped: true, source: "work", want: "[]"},
	} {
		var values [][]byte
		for _, record := range unsightedRecords(c.source, []*Staged{{Message: *c.after, stored: c.before, withdrawn: c.dropped}}) {
			values = append(values, record.Value)
		}
		if got := fmt.Sprintf("%q", values); got != c.want {
			t.Errorf("%s: the records hold %s, want %s", c.rule, got, c.want)
		}
	}
}
