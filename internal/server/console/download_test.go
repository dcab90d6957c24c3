package console

import (
	"os"
	"path/filepath"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/govern/keys"
)

const script = "<script>console.log('it ran')</script>"

const mailWithAPage = `From: ada@example.com
Message-ID: <page@example.com>
Subject: A page
Content-Type: multipart/mixed; boundary=b

--b

See the page.
--b
Content-Type: text/html
Content-Disposition: attachment; filename=page.html

` + script + `
--b--
`

// The browser reports any script that runs as a fault.
func TestChromiumSavesAnAttachedPage(t *testing.T) {
	t.Parallel()
	s := onSQLite(t)
	path := filepath.Join(t.TempDir(), "page.eml")
	s.must(os.WriteFile(path, []byte(mailWithAPage), 0o600))
	s.sync("pages", "import", &files.Connector{Paths: []string{path}})
	_, secret := s.key(keys.Terms{}, keys.Read, "pages")
	saved := t.TempDir()
	b := s.browse()
	b.open(200, root+"pages/message?id=page@example.com")
	b.enter(200, "key", secret)
	b.inspect("downloads")

	progress := chromedp.Events(b.ctx, cdpbrowser.DownloadProgress)
	_, err := chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: saved, EventsEnabled: new(true),
	})
	s.must(err)
	b.do(b.click(".attached .button"))
	for event, err := range progress {
		s.must(err)
		if event.State != cdpbrowser.DownloadProgressStateInProgress {
			break
		}
	}
	content, err := os.ReadFile(filepath.Join(saved, "page.html"))
	if err != nil || string(content) != script {
		t.Errorf("saved %q, %v", content, err)
	}

	s.must(os.Remove(path))
	b.load(409, b.click(".attached .button"))
	b.shows("main", "its file has been moved or deleted")
}
