package main

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/testkit/slacktest"
)

// mailWithLease writes a mail that has the word "lease" only in its PDF's name and text.
func mailWithLease(t *testing.T) (path string) {
	pdf, err := os.ReadFile("testdata/lease.pdf")
	if err != nil {
		t.Fatal(err)
	}
	const header = "From: eli@freight.example\nSubject: Signed copy\nContent-Type: application/pdf; name=lease.pdf\nContent-Transfer-Encoding: base64\n\n"
	path = filepath.Join(t.TempDir(), "signed.eml")
	if err := os.WriteFile(path, base64.StdEncoding.AppendEncode([]byte(header), pdf), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOneQueryFindsMailSlackAndAnAttachment(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		workspace := slacktest.New(t)
		root := workspace.Post(slacktest.Message{Text: "Do we renew the lease for more years?"})
		workspace.Post(slacktest.Message{Thread: root.TS, User: slacktest.Ben.ID, Text: "Yes."})
		s := newSlackSite(t, store, workspace)
		s.run(0, "sync", "$team", "--no-embed")
		s.run(0, "import", "../../examples/sample.mbox", "--source", "work", "--no-embed")
		s.run(0, "import", mailWithLease(t), "--source", "scans", "--no-embed")

		var answer search.Answer
		if err := json.Unmarshal([]byte(s.run(0, "search", "lease years", "--mode", "keyword", "--json")), &answer); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, r := range answer.Results {
			got = append(got, r.Subject+" ("+count(r.MessageCount, "message")+"), "+r.Hits[0].Origin())
			if hit := r.Hits[0]; hit.Attachment != "" && !strings.Contains(hit.Passage, "harbour warehouse") {
				t.Errorf("the passage of %s is %q", hit.Attachment, hit.Passage)
			}
		}
		slices.Sort(got)
		if diff := cmp.Diff([]string{
			"#general (2 messages), slack chat from " + s.prefix + "team",
			"Signed copy (1 message), lease.pdf, attached to email from scans",
			"Workshop lease (2 messages), email from work",
		}, got); diff != "" {
			t.Errorf("-want +got:\n%s", diff)
		}
	})
}
