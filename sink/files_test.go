package sink_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/testkit/graphtest"
)

const fromLine = "From ada@example.com Tue Mar  5 09:00:00 2024\n"

func rawMail(id string) string {
	return fmt.Sprintf("From: ada@example.com\nMessage-ID: <%s@x>\nSubject: Lease %[1]s\n\nThe rent is 1200.\n\nFrom May it is due monthly.\n", id)
}

// A watchedFolder is a folder that is synced into a collection of its own.
type watchedFolder struct {
	graphtest.Collection
	t   *testing.T
	dir string
}

func newWatchedFolder(t *testing.T) watchedFolder {
	return watchedFolder{graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db")).NewCollection(t), t, t.TempDir()}
}

func (w watchedFolder) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w watchedFolder) path(name string) string { return filepath.Join(w.dir, name) }

func (w watchedFolder) append(name, content string) {
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	f, err := os.OpenFile(w.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	w.must(err)
	_, err = f.WriteString(content)
	w.must(err)
	w.must(f.Close())
}

func (w watchedFolder) move(from, to string) { w.must(os.Rename(w.path(from), w.path(to))) }

func (w watchedFolder) sync(name string) error {
	_, err := w.Sync(files.Watch(files.Options{}, w.path(name)))
	return err
}

// seen syncs the folder, and returns each message's id with its sightings.
func (w watchedFolder) seen() (lines []string) {
	w.t.Helper()
	w.must(w.sync(""))
	return w.sightings()
}

func (w watchedFolder) sightings() (lines []string) {
	for _, m := range w.All() {
		line := []string{m.MessageID}
		for _, s := range m.Sightings {
			place, _ := filepath.Rel(w.dir, filepath.Join(s.Place, s.ProviderID))
			line = append(append(line, filepath.ToSlash(place)), s.Labels...)
		}
		lines = append(lines, strings.Join(line, " "))
	}
	slices.Sort(lines)
	return lines
}

// content is what must not depend on how the files came to be.
func (w watchedFolder) content() (lines []string) {
	w.Shape()
	for _, m := range w.All() {
		lines = append(lines, fmt.Sprintf("%s %q %q, partial %v, twin %q, sightings %d", m.MessageID, m.Subject, m.Text, m.Partial, m.Variant, len(m.Sightings)))
	}
	rejects, err := lookup.Rejects(w.t.Context(), w)
	w.must(err)
	for _, r := range rejects {
		lines = append(lines, r.Cause)
	}
	slices.Sort(lines)
	return lines
}

func TestAFileMayBeSyncedAtAnyByteOfItsWriting(t *testing.T) {
	const withoutID = "From: ben@example.com\r\nSubject: Keys\r\n\r\nUnder the mat.\r\n\r\nNumber 12.\r\n"
	contents := map[string]string{
		"mbox":          fromLine + rawMail("a") + "\n" + fromLine + withoutID + "\n" + fromLine + rawMail("c") + "\n",
		"eml":           rawMail("a"),
		"eml, no id":    withoutID,
		"emlx":          fmt.Sprintf("%d\n%s<?xml version=\"1.0\"?>\n<plist></plist>\n", len(rawMail("a")), rawMail("a")),
		"lines of JSON": `{"message_id":"a","text":"One."}` + "\n" + `{"message_id":12,"text":"Two."}` + "\n",
	}
	s := graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db"))
	for name, content := range contents {
		whole := watchedFolder{s.NewCollection(t), t, t.TempDir()}
		whole.append("file", content)
		_, err := whole.Sync(&files.Connector{Paths: []string{whole.dir}})
		whole.must(err)

		grow := func(t *testing.T, watched string, cuts []int) []string {
			w := watchedFolder{s.NewCollection(t), t, t.TempDir()}
			from := 0
			for _, to := range append(cuts, len(content)) {
				w.append("file", content[from:to])
				// A named file is refused until it shows its format.
				if err := w.sync(watched); err != nil && (watched == "" || to > len(fromLine)) {
					t.Fatalf("at byte %d: %v", to, err)
				}
				from = to
			}
			return w.content()
		}
		for layout, watched := range map[string]string{"in a folder": "", "named": "file"} {
			t.Run(name+" "+layout, func(t *testing.T) {
				everyByte := make([]int, len(content))
				for i := range everyByte {
					everyByte[i] = i
				}
				equal(t, "byte by byte", grow(t, watched, everyByte), whole.content())
				random := rand.New(rand.NewPCG(1, 2))
				for range 6 {
					cuts := random.Perm(len(content))[:1+random.IntN(3)]
					slices.Sort(cuts)
					equal(t, fmt.Sprint("cut at ", cuts), grow(t, watched, cuts), whole.content())
				}
			})
		}
	}
}

func TestAMailCutAsItsMboxOutgrowsTheFolderIsMended(t *testing.T) {
	w := newWatchedFolder(t)
	w.append("mbox", fromLine+rawMail("a"))
	w.seen()
	w.append("mbox", strings.Repeat("And so on and on.\n", 1<<16))
	equal(t, "messages", len(w.seen()), 1)
	equal(t, "lines", strings.Count(w.All()[0].Text, "And so on"), 1<<16)
}

func TestWholeMailIsNeverTakenBack(t *testing.T) {
	for _, watched := range []string{"", "mbox"} {
		w := newWatchedFolder(t)
		w.append("mbox", fromLine+rawMail("a")+"\n")
		w.must(w.sync(watched))
		run := w.All()[0].Sightings[0].Run

		// A mail program empties the spool, and a longer mail arrives.
		w.must(os.Remove(w.path("mbox")))
		w.append("mbox", fromLine+rawMail("longer")+"\n")
		w.must(w.sync(watched))
		w.append("mbox", fromLine+rawMail("c")+"\n")
		summary, err := w.Sync(files.Watch(files.Options{}, w.path(watched)))
		w.must(err)
		equal(t, "new messages", summary.New, 1)
		equal(t, "messages", len(w.All()), 3)
		for _, m := range w.All() {
			equal(t, m.MessageID+" was seen by the first run", m.Sightings[0].Run == run, m.MessageID == "a@x")
		}
	}
}

func TestADownloadIsReadUnderItsFinalName(t *testing.T) {
	w := newWatchedFolder(t)
	w.append("a.eml.part", rawMail("a")[:70])
	equal(t, "while it is written", len(w.seen()), 0)
	w.append("a.eml.part", rawMail("a")[70:])
	w.move("a.eml.part", "a.eml")
	equal(t, "afterwards", w.seen(), []string{"a@x a.eml"})
}

func TestARenamedMaildirFileUpdatesItsMessage(t *testing.T) {
	w := newWatchedFolder(t)
	w.append("new/1", rawMail("a"))
	for _, dir := range []string{"cur", ".Work/cur", ".Work/new"} {
		w.must(os.MkdirAll(w.path(dir), 0o700))
	}
	equal(t, "delivered", w.seen(), []string{"a@x 1 Inbox Unread"})
	w.move("new/1", "cur/1!2,FS")
	equal(t, "read and flagged", w.seen(), []string{"a@x 1 Flagged Inbox"})
	w.move("cur/1!2,FS", ".Work/cur/2!2,S")
	equal(t, "filed", w.seen(), []string{"a@x .Work/2 Work"})
	w.move(".Work", ".Done")
	equal(t, "its folder renamed", w.seen(), []string{"a@x .Done/2 Done"})
	w.must(os.RemoveAll(w.path(".Done")))
	equal(t, "its folder deleted", w.seen(), []string{"a@x"})
}

func TestDeletedFilesAndFoldersLoseTheirSightings(t *testing.T) {
	w := newWatchedFolder(t)
	w.append("a.eml", rawMail("a"))
	w.append("x/b.emlx", fmt.Sprintf("%d\n%s", len(rawMail("b")), rawMail("b")))
	w.append("y/z/c.eml", rawMail("c"))
	equal(t, "at first", w.seen(), []string{"a@x a.eml", "b@x x/b.emlx", "c@x y/z/c.eml"})

	w.must(os.Remove(w.path("a.eml")))
	w.must(os.Remove(w.path("x/b.emlx")))
	equal(t, "without the files", w.seen(), []string{"a@x", "b@x", "c@x y/z/c.eml"})

	away := filepath.Join(t.TempDir(), "y")
	w.must(os.Rename(w.path("y"), away))
	equal(t, "without the folder", w.seen(), []string{"a@x", "b@x", "c@x"})
	w.must(os.Rename(away, w.path("y")))
	equal(t, "with the folder back", w.seen(), []string{"a@x", "b@x", "c@x y/z/c.eml"})

	w.must(os.RemoveAll(w.path("x")))
	w.must(os.RemoveAll(w.path("y")))
	equal(t, "with nothing left", w.seen(), []string{"a@x", "b@x", "c@x"})
}

func TestAFolderOutOfReachKeepsItsSightings(t *testing.T) {
	for name, standIn := range map[string]func(path string) error{
		"a bare mount point": func(path string) error { return os.Mkdir(path, 0o700) },
		"a broken link":      func(path string) error { return os.Symlink(path+"-nowhere", path) },
		"a loop of links":    func(path string) error { return os.Symlink(path, path) },
	} {
		for _, folder := range []string{"top", "top/disk"} {
			t.Run(name+" at "+folder, func(t *testing.T) {
				w := newWatchedFolder(t)
				w.append("top/disk/a.eml", rawMail("a"))
				w.append("top/disk/deep/cur/1!2,S", rawMail("b"))
				w.must(w.sync("top"))
				want := w.sightings()

				w.move(folder, "away")
				w.must(standIn(w.path(folder)))
				for range 2 {
					if err := w.sync("top"); err == nil || !strings.Contains(err.Error(), w.path(folder)+": ") {
						t.Errorf("Sync = %v, want an error that names the folder", err)
					}
					equal(t, "sightings", w.sightings(), want)
				}

				w.must(os.Remove(w.path(folder)))
				w.move("away", folder)
				w.must(w.sync("top"))
				equal(t, "sightings when it is back", w.sightings(), want)
			})
		}
	}
}
