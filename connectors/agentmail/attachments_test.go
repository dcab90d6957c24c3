package agentmail

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"

	fake "github.com/skein/skein/internal/testkit/agentmailtest"
	"github.com/skein/skein/internal/text/filetype"
)

const terms = "The rent is 900."

func withFiles(name string) fake.Message {
	m := note(name)
	m.Attachments = []fake.Attachment{
		{Name: "terms.txt", Type: "application/octet-stream", Size: int64(len(terms)), Content: []byte(terms)},
		{Name: "door.png", Type: "image/png", Size: 3, Content: []byte("PNG")},
		{Name: "huge.pdf", Size: filetype.MaxBytes + 1, Content: []byte("%PDF-")},
	}
	return m
}

func (f *fixture) hasFile(want string) {
	f.t.Helper()
	if got := f.message("a").Attachments; len(got) != 3 || string(got[0].Content) != want || got[1].Content != nil || got[2].Content != nil {
		f.t.Errorf("attachments are %+v, want the first alone to hold %q", got, want)
	}
}

// The fake refuses a download that carries the key.
func TestOnlyStoredMailsTextIsDownloaded(t *testing.T) {
	f := newFixture(t, Options{})
	held := withFiles("held")
	f.Add(withFiles("a"))
	f.sync()
	f.hasFile(terms)

	f.Add(held)
	e := f.receive("message.received", "held")
	f.Label(bot, id("held"), "spam")
	if err := f.fetch(e); err != nil {
		t.Fatal(err)
	}
	f.requests(fake.GetAttachment, 1)
}

func TestEventLeavesAttachmentsToFetch(t *testing.T) {
	f := newFixture(t, Options{})
	f.Add(withFiles("a"))
	e := f.receive("message.received", "a")
	f.hasFile("")
	if err := f.fetch(e); err != nil {
		t.Fatal(err)
	}
	f.hasFile(terms)

	f.restart(Options{APIKey: noKey})
	if e := f.receive("message.received", "a"); len(e.Fetch) > 0 {
		t.Errorf("without a key, the event asks for %v", e.Fetch)
	}
}

func TestFailedDownloadNeverCostsTheMail(t *testing.T) {
	for _, route := range []fake.Route{fake.GetAttachment, fake.DownloadAttachment} {
		for status, later := range map[int]string{http.StatusServiceUnavailable: terms, http.StatusNotFound: "", http.StatusForbidden: ""} {
			f := newFixture(t, Options{})
			f.Add(withFiles("a"))
			f.failIf(fake.Fault{Status: status}, func(r fake.Request) bool { return r.Route == route })
			if err := f.trySync(); (err != nil) != (later != "") {
				t.Errorf("%d from %s: error %v", status, route, err)
			}
			f.hasFile("")
			f.Fail(nil)
			f.sync()
			f.hasFile(later)
		}
	}
}

func TestAttachmentsEndABatch(t *testing.T) {
	f := newFixture(t, Options{})
	content := bytes.Repeat([]byte("a"), batchBytes)
	var ids []string
	for i := range parallelFetches + 1 {
		m := note(fmt.Sprint(i))
		m.Attachments = []fake.Attachment{{Name: "understated.txt", Size: 1, Content: content}}
		f.Add(m)
		ids = append(ids, m.ID)
	}
	if got := f.c.messages(t.Context(), bot, ids); len(got) > parallelFetches {
		t.Errorf("one batch has %d mails", len(got))
	}
	f.sync()
	f.holds("0", "1", "2", "3", "4")
}
