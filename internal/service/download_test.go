package service

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/connectors/mail"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// photo is no text, and has bytes that a change of line ends would spoil.
const photo = "\x89PNG\r\n\x1a\n\x00 the kiln"

// mailWith returns a mail with attachments, given as a name, a type and a content each.
func mailWith(id, header, text string, attachments ...string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%sFrom: ada@example.com\nTo: bob@example.com\nMessage-ID: <%s>\nSubject: About %[2]s\n", header, id)
	fmt.Fprintf(&b, "Date: Mon, 5 Jan 2026 09:00:00 +0000\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n%s\n", text)
	for a := range slices.Chunk(attachments, 3) {
		fmt.Fprintf(&b, "--b\nContent-Type: %s\nContent-Disposition: attachment; filename=%q\n", a[1], a[0])
		fmt.Fprintf(&b, "Content-Transfer-Encoding: base64\n\n%s\n", base64.StdEncoding.EncodeToString([]byte(a[2])))
	}
	return b.String() + "--b--\n"
}

func photoMail(id string) string {
	return mailWith(id, "", "Here is the photo.", "kiln.png", "image/png", photo+id)
}

func mboxOf(mails ...string) string {
	var b strings.Builder
	for _, m := range mails {
		b.WriteString("From ada@example.com Mon Jan  5 09:00:00 2026\n" + m + "\n")
	}
	return b.String()
}

// The writers below fill a buffer, and so cannot fail.

func gzipOf(content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(content))
	w.Close()
	return b.String()
}

func zipOf(members map[string]string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member, _ := w.Create(name)
		_, _ = member.Write([]byte(members[name]))
	}
	w.Close()
	return b.String()
}

func tarOf(members map[string]string) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		_ = w.WriteHeader(&tar.Header{Name: name, Size: int64(len(members[name])), Mode: 0o600})
		_, _ = w.Write([]byte(members[name]))
	}
	w.Close()
	return b.String()
}

// A desk is a collection, a folder to import into it, and an admin's session.
type desk struct {
	*testing.T
	collection graphtest.Collection
	service    *Service
	session    *Session
	dir        string
}

func newDesk(t *testing.T, s graphtest.Store) *desk {
	d := &desk{T: t, collection: s.NewCollection(t), service: newService(s), dir: t.TempDir()}
	d.session = sessionWith(d.service, keys.Terms{}, d.collection.Name()+"=admin")
	return d
}

func eachDesk(t *testing.T, test func(*desk)) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) { test(newDesk(t, s)) })
}

func (d *desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d *desk) write(name, content string) {
	d.Helper()
	d.must(os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	d.must(os.WriteFile(d.path(name), []byte(content), 0o600))
}

func (d *desk) sync(connector connectors.Connector) {
	d.Helper()
	_, err := d.collection.Sync(connector)
	d.must(err)
}

func (d *desk) importer() connectors.Connector { return &files.Connector{Paths: []string{d.dir}} }

// asFormat1 makes a connector emit neither locators nor checksums.
func asFormat1(c connectors.Connector) connectors.Connector {
	return connectors.Func(func(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
		return c.Sync(ctx, cursor, func(ctx context.Context, b connectors.Batch) error {
			for i := range b.Messages {
				m := &b.Messages[i]
				m.Sighting.Locator = ""
				if m.Kind == connectors.Document {
					m.Digest = ""
				}
				for j := range m.Attachments {
					m.Attachments[j].Checksum = ""
				}
			}
			return emit(ctx, b)
		})
	})
}

func (d *desk) download(id, attachment string) (string, error) {
	file, err := d.session.Download(d.Context(), Request{}, Download{ID: id, Attachment: attachment})
	if err != nil {
		return "", err
	}
	defer file.Close()
	return string(file.Content), nil
}

func (d *desk) gives(id, attachment, want string) {
	d.Helper()
	got, err := d.download(id, attachment)
	if err != nil || got != want {
		d.Errorf("%s, attachment %q: got %q, %v; want %q", id, attachment, got, err, want)
	}
}

func (d *desk) refuses(id, attachment string, kind usererr.Kind, words string) {
	d.Helper()
	got, err := d.download(id, attachment)
	if !usererr.Is(err, kind) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), d.dir) {
		d.Errorf("%s, attachment %q: got %q, %v; want a refusal with %q, and no path", id, attachment, got, err, words)
	}
}

func TestMailIsFetchedFromEveryKindOfFile(t *testing.T) {
	second := func(id string) string { return mboxOf(photoMail("before-"+id), photoMail(id), photoMail("after-"+id)) }
	contents := map[string]string{
		"inbox.mbox":                        second("mbox"),
		"last.mbox":                         mboxOf(photoMail("first"), photoMail("last")),
		"marked.mbox":                       "\ufeff" + second("bom"),
		"old.mbox.gz":                       gzipOf(second("gzip")),
		"one.eml":                           photoMail("eml"),
		"1.emlx":                            fmt.Sprintf("%d\n%s<?xml?><plist></plist>", len(photoMail("emlx")), photoMail("emlx")),
		"Maildir/cur/1700000000.a.host:2,S": photoMail("maildir"),
		"Maildir/new/1700000001.b.host":     photoMail("new"),
		"takeout.zip":                       zipOf(map[string]string{"a.eml": photoMail("a"), "Mail/all.mbox": second("zip")}),
		"backup.tar.gz":                     gzipOf(tarOf(map[string]string{"m/cur/1700000002.c.host:2,": photoMail("tar")})),
		"nested.tar":                        tarOf(map[string]string{"in.zip": zipOf(map[string]string{"x.mbox": second("nested")})}),
		"Documents/prices.csv":              "\ufeffmug,12\r\n",
		"Documents/notes.zip":               zipOf(map[string]string{"plan.md": "# Plan\n"}),
	}
	ids := strings.Fields("mbox first last bom gzip eml emlx maildir new zip tar nested")
	readers := map[string]func(*desk) connectors.Connector{
		"imported": (*desk).importer,
		"watched":  func(d *desk) connectors.Connector { return files.Watch(files.Options{}, d.dir) },
		"format 1": func(d *desk) connectors.Connector { return asFormat1(d.importer()) },
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		for name, connector := range readers {
			t.Run(name, func(t *testing.T) {
				d := newDesk(t, s)
				for name, content := range contents {
					d.write(name, content)
				}
				d.sync(connector(d))
				d.must(os.Rename(d.path("Maildir/new/1700000001.b.host"), d.path("Maildir/cur/1700000001.b.host:2,STab")))
				for _, id := range ids {
					d.gives(id, "", photoMail(id))
					d.gives(id, "1", photo+id)
				}
				d.gives(d.path("Documents/prices.csv"), "", "\ufeffmug,12\r\n")
				d.gives(d.path("Documents/notes.zip/plan.md"), "", "# Plan\n")
			})
		}
	})
}

func TestAChangedFileGivesNothingElse(t *testing.T) {
	eachDesk(t, func(d *desk) {
		d.write("inbox.mbox", mboxOf(photoMail("a"), photoMail("b"), photoMail("c"), photoMail("d"), photoMail("e")))
		d.write("note.txt", "Mugs cost 12.")
		d.write("gone.eml", photoMail("gone"))
		d.sync(d.importer())

		flagged := "Status: RO\n" + photoMail("b")
		otherPhoto := mailWith("c", "", "Here is the photo.", "kiln.png", "image/png", photo+"x")
		otherText := mailWith("d", "", "Another person's words.", "kiln.png", "image/png", photo+"d")
		d.write("inbox.mbox", mboxOf(flagged, otherPhoto, otherText, strings.ReplaceAll(photoMail("e"), "\n", "\r\n")))
		d.write("note.txt", "Mugs cost 13.")
		d.must(os.Remove(d.path("gone.eml")))

		d.refuses("a", "", usererr.Conflict, "its file has changed")
		d.gives("b", "", flagged)
		d.refuses("c", "", usererr.Conflict, "its file has changed")
		d.refuses("c", "1", usererr.Conflict, "its file has changed")
		d.refuses("d", "", usererr.Conflict, "its file has changed")
		d.gives("e", "kiln.png", photo+"e")
		d.refuses(d.path("note.txt"), "", usererr.Conflict, "its file has changed")
		d.refuses("gone", "1", usererr.Conflict, "moved or deleted")
	})
}

func TestEachSightingIsTriedAndANearCopyIsNotTaken(t *testing.T) {
	eachDesk(t, func(d *desk) {
		d.write("1.eml", photoMail("m"))
		d.write("2.eml", mailWith("m", "", "Here is the photo.", "kiln.png", "image/png", photo+"x"))
		d.write("3.eml", "Received: by another server\n"+photoMail("m"))
		d.sync(d.importer())
		if all := d.collection.All(); len(all) != 1 || len(all[0].Sightings) != 3 {
			d.Fatalf("the three are not copies of one message: %v", all)
		}
		d.must(os.Remove(d.path("1.eml")))
		d.gives("m", "1", photo+"m")
		d.must(os.Remove(d.path("3.eml")))
		d.refuses("m", "1", usererr.Conflict, "cannot be fetched again")
		d.refuses("m", "", usererr.Conflict, "cannot be fetched again")
	})
}

func TestACompactedMboxMovesLocatorsWithoutAChange(t *testing.T) {
	eachDesk(t, func(d *desk) {
		d.write("inbox.mbox", mboxOf(photoMail("a"), photoMail("b"), photoMail("c")))
		d.sync(d.importer())
		d.write("inbox.mbox", mboxOf(photoMail("b"), photoMail("c")))
		summary, err := d.collection.Sync(d.importer())
		d.must(err)
		if summary.Updated != 0 || summary.Unchanged != 2 {
			d.Errorf("summary = %+v", summary)
		}
		// Only the offset can now tell the mail from an equal one before it.
		decoy := strings.Replace(photoMail("c"), "Subject", "SUBJECT", 1)
		d.write("inbox.mbox", mboxOf(decoy, photoMail("c")))
		d.gives("c", "", photoMail("c"))
	})
}

func TestAWriterCannotChooseWhatIsRead(t *testing.T) {
	eachDesk(t, func(d *desk) {
		d.write("private/secret.eml", photoMail("secret"))
		d.write("private/other.eml", photoMail("other"))
		d.sync(&files.Connector{Paths: []string{d.path("private/other.eml")}})
		secret, err := mail.Read([]byte(photoMail("secret")), d.collection.All()[0].Date)
		d.must(err)
		d.write("export.jsonl", fmt.Sprintf(`{"message_id":"secret","kind":"email","text":"x","restore":{"format":1,"digest":%q},`+
			`"sightings":[{"source":"test","place":%q,"locator":"file:","from_export":false}]}`, secret.Digest, d.path("private/secret.eml")))
		d.sync(&files.Connector{Paths: []string{d.path("export.jsonl")}})
		d.refuses("secret", "", usererr.Conflict, "read from an export")

		d.write("elsewhere/named.eml", photoMail("named"))
		named, err := mail.Read([]byte(photoMail("named")), secret.Date)
		d.must(err)
		named.Sighting.Place = d.path("elsewhere/named.eml")
		d.collection.Add(named)
		d.refuses("named", "", usererr.Conflict, "not read from a file")

		d.sync(&files.Connector{Paths: []string{d.path("private/secret.eml")}})
		d.gives("secret", "", photoMail("secret"))
	})
}

func TestAChatsFilesComeOnlyFromItsOwnFolder(t *testing.T) {
	line := func(minute int, name string) string {
		return fmt.Sprintf("[25/01/2026, 09:%02d:00] Ada: \u200e<attached: %s>\n", minute, name)
	}
	telegram := func(id int, file string) string {
		return fmt.Sprintf(`{"id":%d,"type":"message","date":"2026-01-05T09:00:00","from":"Ada","from_id":"user1","file":%q,"text":""}`, id, file)
	}
	eachDesk(t, func(d *desk) {
		d.write("chat.zip", zipOf(map[string]string{
			"_chat.txt": line(1, "zipped.jpg") + line(2, "absent.jpg") + line(3, "inbox.mbox") + line(4, "held.txt") +
				line(5, "tax/passport.jpg") + line(6, ".env.local"),
			"tax/passport.jpg": photo, ".env.local": "\x00",
			"zipped.jpg": photo, "inbox.mbox": mboxOf(photoMail("m")), "held.txt": injection,
		}))
		d.write("outside.jpg", photo)
		d.write("telegram/photos/loose.jpg", photo)
		d.must(os.Symlink(d.dir, d.path("telegram/link")))
		d.write("telegram/result.json", `{"name":"Ada","type":"personal_chat","id":1,"messages":[`+telegram(1, "photos/loose.jpg")+","+
			telegram(2, "../outside.jpg")+","+telegram(3, d.path("outside.jpg"))+","+telegram(4, "link/outside.jpg")+"]}")
		d.sync(&files.Connector{Paths: []string{d.path("chat.zip"), d.path("telegram/result.json")}})
		withFile := func(name string) (ids []string) {
			for _, m := range d.collection.All() {
				if len(m.Attachments) > 0 && m.Attachments[0].Name == name {
					ids = append(ids, m.ID.String())
				}
			}
			if len(ids) == 0 {
				d.Fatalf("no message has %s", name)
			}
			return ids
		}

		d.gives(withFile("zipped.jpg")[0], "1", photo)
		d.refuses(withFile("zipped.jpg")[0], "", usererr.Conflict, "no raw form")
		d.refuses(withFile("absent.jpg")[0], "1", usererr.Conflict, "does not hold the file")
		d.refuses(withFile("tax/passport.jpg")[0], "1", usererr.Conflict, "does not hold the file")
		d.refuses(withFile(".env.local")[0], "1", usererr.Conflict, "does not hold the file")
		d.refuses(withFile("inbox.mbox")[0], "1", usererr.Conflict, "holds messages")
		d.refuses(withFile("held.txt")[0], "1", usererr.Forbidden, "held")
		d.refuses(withFile("loose.jpg")[0], "1", usererr.Conflict, "import its folder")

		d.must(os.Remove(d.path("telegram/link")))
		d.sync(&files.Connector{Paths: []string{d.path("telegram")}})
		d.must(os.Symlink(d.dir, d.path("telegram/link")))
		d.gives(withFile("loose.jpg")[0], "1", photo)
		for _, id := range withFile("outside.jpg") {
			d.refuses(id, "1", usererr.Conflict, "does not hold the file")
		}
	})
}

func TestAttachmentsAreChosenByNumberOrName(t *testing.T) {
	eachDesk(t, func(d *desk) {
		d.write("m.eml", mailWith("m", "", "Three files.", "a.png", "image/png", "1", "a.png", "image/png", "2", "empty.bin", "a/b", ""))
		d.write("plain.eml", mailWith("plain", "", "None."))
		d.sync(d.importer())
		d.gives("m", "2", "2")
		d.gives("m", "empty.bin", "")
		d.refuses("m", "a.png", usererr.Invalid, "numbers: 1 2")
		d.refuses("m", "0", usererr.NotFound, "from 1 to 3")
		d.refuses("m", "4", usererr.NotFound, "from 1 to 3")
		d.refuses("plain", "1", usererr.NotFound, "no attachments")
	})
}

// countingRetriever fails as a server does, with words that a key must not read.
type countingRetriever struct{ calls int }

func (r *countingRetriever) Retrieve(context.Context, connectors.CursorFunc, connectors.Wanted) (connectors.Original, error) {
	r.calls++
	return connectors.Original{}, fmt.Errorf("sign in as SECRET at %s", "imap.example.com")
}

func TestWhatIsTooLargeIsNotFetchedAndAServersWordsAreNotPassedOn(t *testing.T) {
	eachDesk(t, func(d *desk) {
		source := &countingRetriever{}
		d.service.Originals.Open = func(string) (connectors.Retriever, error) { return source, nil }
		m := graphtest.Mail("m", "A film.")
		m.Attachments = []connectors.Attachment{{Name: "film.mp4", Type: "video/mp4", Size: MaxDownload + 1}}
		d.collection.Add(m)
		d.refuses("m", "1", usererr.Invalid, "limit of 64 MiB")
		_, err := d.download("m", "")
		if source.calls != 1 || !usererr.Is(err, usererr.TooSlow) || strings.Contains(err.Error(), "SECRET") {
			d.Errorf("after %d calls: %v", source.calls, err)
		}
	})
}

func TestAKeyRunsOnlySoManyDownloads(t *testing.T) {
	eachDesk(t, func(d *desk) {
		var releases []func()
		for range maxDownloadsOfKey {
			release, err := d.session.awaitDownloadSlot(d.Context())
			d.must(err)
			defer release()
			releases = append(releases, release)
		}
		own := d.service.downloads.get(d.session.key.ID, nil)
		if own.TryAcquire(1) {
			d.Fatal("the key has a further slot")
		}
		other, err := sessionWith(d.service, keys.Terms{}, "other=read").awaitDownloadSlot(d.Context())
		d.must(err)
		other()
		releases[0]()
		if !own.TryAcquire(1) {
			d.Error("a finished download keeps its slot")
		}
	})
}

func TestSafeFileName(t *testing.T) {
	for name, want := range map[string]string{
		"Übersicht 2026.pdf":              "Übersicht 2026.pdf",
		"../../.ssh/authorized_keys":      "authorized_keys",
		`C:\Users\ada\x.exe`:              "x.exe",
		".bashrc":                         "bashrc",
		"--force":                         "force",
		"photo\u202egnp.exe":              "photo_gnp.exe",
		"a\r\nSet-Cookie: x\x1b":          "a  Set-Cookie_ x_",
		"NUL.txt":                         "_NUL.txt",
		"..":                              "fallback",
		strings.Repeat("é", 300) + ".pdf": strings.Repeat("é", 98) + ".pdf",
	} {
		if got := safeFileName(name, "fallback"); got != want {
			t.Errorf("safeFileName(%q) = %q, want %q", name, got, want)
		}
	}
}
