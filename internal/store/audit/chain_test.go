package audit_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func openSQLite(t *testing.T) graphtest.Store {
	return graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db"))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func logEntry(t *testing.T, c store.Collection, e audit.Entry) {
	t.Helper()
	must(t, c.Update(t.Context(), func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes := &model.Changeset{}
		return changes, audit.Append(ctx, r, changes, e)
	}))
}

// logLetters logs an entry for each letter, with that for its action and its id.
func logLetters(t *testing.T, c store.Collection, letters string) {
	for letter := range strings.SplitSeq(letters, "") {
		logEntry(t, c, audit.Entry{Action: letter, IDs: []string{letter}})
	}
}

func lettersOf(t *testing.T, c store.Collection) (letters string) {
	head, err := audit.Verify(t.Context(), c, "")
	must(t, err)
	for e, err := range audit.Between(t.Context(), c, 0, head.Seq) {
		must(t, err)
		letters += e.Action
	}
	return letters
}

func TestAppendDescribesTheChangeset(t *testing.T) {
	id := model.NamespaceOf("test").Message(model.Email, "a")
	key := id.String()
	set := func(kind model.RecordKind) []model.Record { return []model.Record{model.JSONRecord(kind, key, 1)} }
	unset := func(kind model.RecordKind) []model.Record { return []model.Record{{Kind: kind, Key: key}} }
	written := []model.Write{{Message: &model.Message{ID: id}}}
	named := &audit.Entry{IDs: []string{key}}
	removed := &audit.Entry{Removed: []string{key}}
	c := openSQLite(t).NewCollection(t)
	for name, tc := range map[string]struct {
		changes model.Changeset
		want    *audit.Entry
	}{
		"nothing":           {model.Changeset{}, nil},
		"a cursor":          {model.Changeset{Records: set(model.CursorRecord)}, nil},
		"a move":            {model.Changeset{Moves: []model.Move{{ID: id}}}, nil},
		"a message":         {model.Changeset{Writes: written}, named},
		"a dropped message": {model.Changeset{DropMessages: []model.ID{id}}, removed},
		"a hold":            {model.Changeset{DropMessages: []model.ID{id}, Records: set(model.HeldRecord)}, &audit.Entry{IDs: named.IDs, Removed: named.IDs}},
		"a release":         {model.Changeset{Writes: written, Records: unset(model.HeldRecord)}, named},
		"a dropped hold":    {model.Changeset{Records: unset(model.HeldRecord)}, removed},
		"a memory":          {model.Changeset{Records: set(model.MemoryRecord)}, named},
		"a dropped memory":  {model.Changeset{Records: unset(model.MemoryRecord)}, removed},
		"the policy":        {model.Changeset{Records: set(model.PolicyRecord)}, named},
		"a reject":          {model.Changeset{Records: set(model.RejectRecord)}, &audit.Entry{Rejects: 1}},
		"a cleared reject":  {model.Changeset{Records: unset(model.RejectRecord)}, &audit.Entry{Rejects: 1}},
		"a tombstone":       {model.Changeset{Records: set(model.TombstoneRecord)}, &audit.Entry{Tombstones: 1}},
	} {
		before := len(tc.changes.Records)
		must(t, audit.Append(t.Context(), c, &tc.changes, audit.Entry{}))
		var got *audit.Entry
		if added := tc.changes.Records[before:]; len(added) > 0 {
			got = &audit.Entry{}
			must(t, json.Unmarshal(added[0].Value, got))
			got.Seq = 0
			got.Time = time.Time{}
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestMerge(t *testing.T) {
	s := openSQLite(t)
	all := func(audit.Entry) bool { return true }
	for _, tc := range []struct {
		// Both logs begin with shared. ours and theirs follow.
		shared, ours, theirs, unwanted string
		want                           string
		// verbatim says that their last hash verifies in the merged log.
		verbatim bool
	}{
		{theirs: "abc", want: "abc", verbatim: true},
		{shared: "ab", theirs: "cd", want: "abcd", verbatim: true},
		{shared: "abc", want: "abc", verbatim: true},
		{shared: "ab", ours: "xy", want: "abxy", verbatim: true},
		{ours: "xy", theirs: "ab", want: "xyab"},
		{shared: "a", ours: "vwxyz", theirs: "bcdef", want: "avwxyzbcdef"},
		{shared: "abcde", ours: "x", theirs: "fg", want: "abcdexfg"},
		{shared: "abc", ours: "xyz", theirs: "d", want: "abcxyzd"},
		{theirs: "abc", unwanted: "b", want: "ac"},
		{shared: "a", theirs: "bc", unwanted: "bc", want: "a"},
		{theirs: strings.Repeat("ab", 60), want: strings.Repeat("ab", 60), verbatim: true},
	} {
		t.Run(fmt.Sprintf("%s+%s and +%.6s", tc.shared, tc.ours, tc.theirs), func(t *testing.T) {
			ours, theirs := s.NewCollection(t), s.NewCollection(t)
			logLetters(t, theirs, tc.shared)
			must(t, audit.Merge(t.Context(), theirs, ours, all))
			logLetters(t, ours, tc.ours)
			logLetters(t, theirs, tc.theirs)
			continues, err := audit.Continues(t.Context(), theirs, ours)
			if err != nil || continues != (tc.ours == "") {
				t.Errorf("Continues = %t, %v", continues, err)
			}

			for range 2 { // The second merge finds nothing new.
				must(t, audit.Merge(t.Context(), theirs, ours, func(e audit.Entry) bool { return !strings.Contains(tc.unwanted, e.Action) }))
				if got := lettersOf(t, ours); got != tc.want {
					t.Errorf("the merged log is %q, want %q", got, tc.want)
				}
			}
			head, err := audit.ReadHead(t.Context(), theirs)
			must(t, err)
			if _, err := audit.Verify(t.Context(), ours, head.Hash); (err == nil) != tc.verbatim {
				t.Errorf("verifying their hash gives %v", err)
			}
		})
	}
}

func TestHistoryReadsBothFormats(t *testing.T) {
	memory := model.NamespaceOf("test").Message("memory", "a")
	for name, tc := range map[string]struct {
		entry                 audit.Entry
		noted, covers, endsIt bool
	}{
		"a source":               {entry: audit.Entry{Action: "any words", Stage: audit.Begun, Forgets: "source", Source: "work"}, noted: true, covers: true},
		"another source":         {entry: audit.Entry{Stage: audit.Begun, Forgets: "source", Source: "home"}, noted: true},
		"the collection":         {entry: audit.Entry{Stage: audit.Begun, Forgets: "collection"}, noted: true, covers: true},
		"its end":                {entry: audit.Entry{Stage: audit.Finished, Forgets: "collection"}, endsIt: true},
		"a rollback":             {entry: audit.Entry{Action: "rollback, begun", Stage: audit.Begun}},
		"a source in format 1":   {entry: audit.Entry{Action: "forget source, begun", Source: "work"}, noted: true, covers: true},
		"a memory in format 1":   {entry: audit.Entry{Action: "forget memory, begun"}, noted: true},
		"a step in format 1":     {entry: audit.Entry{Action: "forget collection"}},
		"an end in format 1":     {entry: audit.Entry{Action: "forget collection, finished"}, endsIt: true},
		"a rollback in format 1": {entry: audit.Entry{Action: "rollback, begun"}},
	} {
		c := openSQLite(t).NewCollection(t)
		tc.entry.Removed = []string{memory.String()}
		logEntry(t, c, tc.entry)
		h := audit.NewHistory()
		must(t, h.Read(t.Context(), c))
		got := []bool{!h.Empty(), h.Memories[memory], h.Covers(model.Sighting{Source: "work"}), tc.entry.EndsJob()}
		if want := []bool{tc.noted, tc.noted, tc.covers, tc.endsIt}; !cmp.Equal(got, want) {
			t.Errorf("%s: noted, has the memory, covers, ends = %v, want %v", name, got, want)
		}
	}
}
