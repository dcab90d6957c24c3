package api

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/graphtest"
)

const page = "<script>alert(1)</script>MARKER"

var mailWithFiles = `From: alice@theirs.example
To: bot@ours.example
Message-ID: <files@example.com>
Subject: Re: a/b
Content-Type: multipart/mixed; boundary=b

--b

See the MARKER files.
--b
Content-Type: text/html; charset=utf-8
Content-Disposition: attachment; filename*=utf-8''..%2Fpr%C3%A9%22%0D%0A.html

` + page + `
--b
Content-Type: application/octet-stream; name=dot
Content-Transfer-Encoding: base64

R0lGODlhAQABAAAAACw=
--b
Content-Type: video/mp4; name=film.mp4
Content-Transfer-Encoding: base64

` + strings.Repeat("AAAA", 1<<20+1) + `
--b--
`

func (d *door) importFiles(c graphtest.Collection) (path string) {
	path = filepath.Join(d.TempDir(), "files.eml")
	d.must(os.WriteFile(path, []byte(mailWithFiles), 0o600))
	_, err := c.Sync(&files.Connector{Paths: []string{path}})
	d.must(err)
	return path
}

func TestADownloadIsNeverRunByABrowser(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		path := d.importFiles(c)
		_, secret := d.key(keys.Terms{}, keys.Read, c)
		for _, tc := range []struct{ route, disposition, content string }{
			{"raw", `attachment; filename="Re a b.eml"`, mailWithFiles},
			{"attachments/1", `attachment; filename*=utf-8''pr%C3%A9_`, page},
		} {
			w := d.call(secret, http.MethodGet, "/v1/messages/files@example.com/"+tc.route, nil)
			if w.Code != http.StatusOK || w.Body.String() != tc.content {
				d.Fatalf("%s: %d %.200s", tc.route, w.Code, w.Body)
			}
			for name, start := range map[string]string{
				"Content-Type": "application/octet-stream", "Content-Disposition": tc.disposition, "Cache-Control": "no-store",
				"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox; default-src 'none'",
			} {
				if got := w.Result().Header.Get(name); !strings.HasPrefix(got, start) {
					d.Errorf("%s: %s is %q, want %q", tc.route, name, got, start)
				}
			}
		}
		d.must(d.service.Reads.Flush(d.Context()))
		entries, err := audit.Find(d.Context(), c, d.system(), audit.Filter{ID: c.All()[0].ID.String()})
		d.must(err)
		if logged := fmt.Sprint(entries); !strings.Contains(logged, "get raw message") || !strings.Contains(logged, "get attachment") {
			d.Errorf("the log has %s", logged)
		}
		if w := d.call(secret, http.MethodGet, "/v1/messages/files@example.com", nil); strings.Contains(w.Body.String(), "locator") {
			d.Errorf("a message shows its locator: %s", w.Body)
		}

		d.must(os.Remove(path))
		w := d.call(secret, http.MethodGet, "/v1/messages/files@example.com/raw", nil)
		if w.Code != http.StatusConflict || strings.Contains(w.Body.String(), filepath.Dir(path)) {
			d.Errorf("without its file: %d %s", w.Code, w.Body)
		}
	})
}

func TestGetMessageGivesAFile(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		d.importFiles(c)
		_, secret := d.key(keys.Terms{}, keys.Read, c)
		for file, want := range map[any]string{
			"":    "dot; its format is not read (file 2, 14 bytes)",
			1:     `/attachments/1","mimeType":"application/octet-stream","blob":"`,
			"1":   "MARKER»",
			"dot": `"type":"image","mimeType":"image/gif","data":"R0lGODlhAQABAAAAACw="`,
			"3":   "larger than the limit of 3 MiB; the HTTP API serves up to 64 MiB",
			"raw": "larger than the limit of 3 MiB",
		} {
			w := d.rpc(secret, "tools/call", fields{"name": "get_message", "arguments": fields{"id": "files@example.com", "file": file}})
			if !strings.Contains(w.Body.String(), want) {
				d.Errorf("file %v: got %.1000s, want %s", file, w.Body, want)
			}
		}
	})
}

// The other tests of the walls have no files behind their messages.
func TestADownloadKeepsToTheKeysScope(t *testing.T) {
	eachDoor(t, func(d *door) {
		ours := d.NewCollection(d)
		theirs := d.NewCollection(d)
		_, foreign := d.key(keys.Terms{}, keys.Admin, ours)
		_, narrowed := d.key(keys.Terms{Only: "bob@example.com"}, keys.Read, theirs)
		_, owner := d.key(keys.Terms{}, keys.Read, theirs)
		answers := func(secret string) string {
			var all []any
			for _, id := range []string{"files@example.com", model.NamespaceOf(theirs.Name()).Message("email", "files@example.com").String()} {
				for _, query := range []string{"", "?collection=" + theirs.Name()} {
					all = append(all, d.call(secret, http.MethodGet, "/v1/messages/"+id+"/raw"+query, nil).Body)
					all = append(all, d.call(secret, http.MethodGet, "/v1/messages/"+id+"/attachments/1"+query, nil).Body)
				}
				all = append(all, d.rpc(secret, "tools/call", fields{"name": "get_message", "arguments": fields{"id": id, "file": "1"}}).Body)
			}
			return fmt.Sprint(all...)
		}
		absent := answers(foreign) + answers(narrowed)
		d.importFiles(theirs)
		if present := answers(foreign) + answers(narrowed); present != absent {
			d.Errorf("what is out of scope shows.\nWhen absent: %s\nWhen present: %.2000s", absent, present)
		}
		if strings.Count(answers(owner), page) < 8 {
			d.Error("the same requests do not find the files with a key of their own")
		}
	})
}
