package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// marker follows a few random letters in each planted word, since the full-text
// index stores a term without the start that it shares with the one before.
const marker = "quokka"

var places = []string{"text", "quote", "term", "facet", "details", "person", "file", "record", "thread", "entity", "task"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func apply(t *testing.T, b *backend, cs *model.Changeset) {
	t.Helper()
	check(t, b.Collection("c").Update(t.Context(), func(context.Context, store.Reader) (*model.Changeset, error) {
		return cs, nil
	}))
}

// plant adds message i, with a word in each of the places, to one changeset, and its removal to another.
func plant(add, remove *model.Changeset, i int, word string) {
	ns := model.NamespaceOf("c")
	key := model.Digest(fmt.Sprint(i))
	at := func(place string) string { return key[:6] + word + place }
	m := &model.Message{ID: ns.Message("email", key), Body: model.Body{OwnText: at("text"), Text: at("quote")}}
	m.Thread = model.ThreadOf(m.ID)
	m.Conversation = at("details")
	add.Writes = append(add.Writes, model.Write{Message: m, New: true, Facets: []string{at("facet")}, Content: &model.Content{
		Words:  model.Words{Terms: []string{at("term"), "roof"}, Pairs: []byte(at("pairs"))},
		People: []model.Participant{{Role: model.Sent, ID: ns.Person(key), Address: model.Address{Name: at("person")}}},
		Files:  []model.File{{ID: ns.File(key), Digest: key, Text: at("file")}},
	}})
	add.Threads = append(add.Threads, model.Thread{ID: m.Thread, Count: 1, Subject: at("thread") + strings.Repeat(" ", i%200)})
	add.Records = append(add.Records,
		model.Record{Kind: model.RejectRecord, Key: key, Value: []byte(at("record") + strings.Repeat(" ", i%300))})
	add.Findings = append(add.Findings, model.Findings{
		Message:  m.ID,
		Mentions: []model.Mention{{Entity: ns.Entity(model.Reference, at("entity"))}},
		Tasks:    []model.Task{{ID: model.TaskID(m.ID, at("task")), Text: at("task"), TaskState: model.TaskState{Status: model.TaskOpen}}},
	})
	remove.DropMessages = append(remove.DropMessages, m.ID)
	remove.DropThreads = append(remove.DropThreads, m.Thread)
	remove.Records = append(remove.Records, model.Record{Kind: model.RejectRecord, Key: key})
}

// marked returns the places whose marker is in the bytes of the store's files.
func marked(t *testing.T, b *backend) []string {
	t.Helper()
	var all []byte
	for _, suffix := range []string{"", "-wal", "-shm"} {
		content, err := os.ReadFile(b.path + suffix)
		check(t, err)
		all = append(all, content...)
	}
	return slices.DeleteFunc(slices.Clone(places), func(place string) bool { return !bytes.Contains(all, []byte(marker+place)) })
}

func TestScrubLeavesNoByte(t *testing.T) {
	// One batch makes an index of one segment. Many make rows move between pages.
	for _, size := range []struct{ batches, each int }{{1, 1}, {1, 30}, {15, 100}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			b := openAt(t, filepath.Join(t.TempDir(), "skein.db"))
			other := openAt(t, b.path)
			remove := &model.Changeset{}
			for batch := range size.batches {
				add := &model.Changeset{}
				for i := batch * size.each; i < (batch+1)*size.each; i++ {
					if i%5 == 0 {
						plant(add, remove, i, marker)
					} else {
						plant(add, &model.Changeset{}, i, "kept")
					}
				}
				findings := &model.Changeset{Findings: add.Findings}
				add.Findings = nil
				apply(t, b, add)
				apply(t, b, findings)
			}
			apply(t, b, remove)
			if got := marked(t, b); !slices.Equal(got, places) {
				t.Fatalf("before the scrub, the files hold %q, want %q", got, places)
			}
			kept := messages(t, other)

			check(t, b.Scrub(t.Context()))
			if got := marked(t, b); len(got) > 0 {
				t.Errorf("the files still hold %q", got)
			}
			check(t, addMessage(t, other, "later"))
			counts, err := other.Collection("c").CountTerms(t.Context(), []string{"roof"}, 9999, store.Filter{})
			check(t, err)
			faults, err := b.Collection("c").Inspect(t.Context())
			if counts[0] != kept+1 || len(faults) > 0 || err != nil {
				t.Errorf("afterwards %d messages match, want %d; Inspect = %q, %v", counts[0], kept+1, faults, err)
			}
		})
	}
}

func TestScrubWaitsForAReader(t *testing.T) {
	b := openAt(t, filepath.Join(t.TempDir(), "skein.db"))
	var add, remove model.Changeset
	plant(&add, &remove, 0, marker)
	apply(t, b, &add)
	snapshot, err := openAt(t, b.path).readers.BeginTx(t.Context(), &sql.TxOptions{ReadOnly: true})
	check(t, err)
	check(t, snapshot.QueryRowContext(t.Context(), "SELECT count(*) FROM message").Scan(new(int)))
	apply(t, b, &remove)

	if err := b.scrub(t.Context(), time.Millisecond); !errors.Is(err, errLogInUse) {
		t.Fatalf("Scrub beside a reader that stays = %v, want %v", err, errLogInUse)
	}
	check(t, addMessage(t, b, "writes go on"))

	defer time.AfterFunc(100*time.Millisecond, func() { _ = snapshot.Rollback() }).Stop()
	check(t, b.Scrub(t.Context()))
	if got := marked(t, b); len(got) > 0 {
		t.Errorf("the files still hold %q", got)
	}
}
