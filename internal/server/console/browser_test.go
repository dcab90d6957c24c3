package console

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A browser is Chromium at a site. Whatever it logs, and any request to another origin, fails the test.
type browser struct {
	*site
	ctx    context.Context
	origin string

	mu     sync.Mutex
	faults []string
}

func (s *site) browse() *browser {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "true" {
		s.Fatalf("%v; install Chromium", err)
	} else if err != nil {
		s.Skip("the console's browser tests need chromium on PATH")
	}
	server := httptest.NewServer(s.handler)
	s.Cleanup(server.Close)
	// chromedp's defaults keep the browser off the network, and turn the sandbox off for root alone.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.Context()), 8*time.Minute)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	b := &browser{site: s, origin: server.URL}
	b.ctx, _ = chromedp.NewContext(ctx, chromedp.WithListener(b.watch)) // It ends with its allocator.
	s.Cleanup(func() {
		stop()
		cancel()
		for _, fault := range b.takeFaults() {
			s.Error(fault)
		}
	})
	b.look(looks[0])
	return b
}

func (b *browser) watch(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		// Chromium draws the icon of a date field from a data URL of its own.
		if url := e.Request.URL; !strings.HasPrefix(url, b.origin+"/") && !strings.HasPrefix(url, "data:image/svg+xml") {
			b.faults = append(b.faults, "a request to "+url)
		}
	case *log.EventEntryAdded:
		// The status of a page itself is the test's to judge.
		if (e.Entry.Level == "error" || e.Entry.Level == "warning") && (e.Entry.Source != "network" || !isPage(e.Entry.URL)) {
			b.faults = append(b.faults, e.Entry.Text+" "+e.Entry.URL)
		}
	case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown:
		b.faults = append(b.faults, fmt.Sprintf("a script ran: %+v", e))
	}
}

func isPage(url string) bool {
	path, _, _ := strings.Cut(url, "?")
	return strings.Contains(path, root) && filepath.Ext(path) == ""
}

func (b *browser) takeFaults() (faults []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults = b.faults
	b.faults = nil
	return faults
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b *browser, format string, args ...any) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	b.must(err)
	return value
}

// load takes steps that lead to a page, and checks that page's status.
func (b *browser) load(status int, steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	response, err := chromedp.RunResponse(b.ctx, steps...)
	b.must(err)
	if int(response.Status) != status {
		b.Fatalf("%s: status %d, want %d:\n%s", response.URL, response.Status, status, b.texts("body"))
	}
}

func (b *browser) open(status int, path string) {
	b.Helper()
	b.load(status, chromedp.Navigate(b.origin+path))
}

// click takes the first match of a selector. Unlike chromedp, it does not wait for one.
func (b *browser) click(selector string) chromedp.Action[chromedp.Void] {
	b.Helper()
	if len(b.texts(selector)) == 0 {
		b.Fatalf("no %s in %s", selector, b.texts("body"))
	}
	return chromedp.Click(chromedp.CSS(selector))
}

func (b *browser) follow(selector string) { b.Helper(); b.load(200, b.click(selector)) }

// enter types into a field, and sends its form with the Enter key.
func (b *browser) enter(status int, field, text string) {
	b.Helper()
	b.focus("[name=" + field + "]")
	b.load(status, chromedp.KeyEvent(text+kb.Enter))
}

func (b *browser) focus(selector string) {
	b.Helper()
	evaluate[bool](b, "(e => { e.focus(); e.select?.(); return true })(document.querySelector(%q))", selector)
}

// tabThrough checks that the Tab key reaches every control in view, and gives each a ring.
func (b *browser) tabThrough() {
	b.Helper()
	const missed = "[...document.querySelectorAll('a, button, summary, input, select')].filter(e => e.checkVisibility() && !e.hadRing).map(e => e.outerHTML)"
	evaluate[bool](b, "addEventListener('focusin', ({target: e}) => e.hadRing = getComputedStyle(e).outlineStyle === 'solid'), true")
	const extra = 10 // A date has a stop for each of its parts.
	b.do(chromedp.KeyEvent(strings.Repeat(kb.Tab, len(evaluate[[]string](b, missed))+extra)))
	if missed := evaluate[[]string](b, missed); len(missed) > 0 {
		b.Errorf("Tab does not reach, or shows no ring on: %.100q", missed)
	}
}

func (b *browser) texts(selector string) []string {
	b.Helper()
	return evaluate[[]string](b, "[...document.querySelectorAll(%q)].map(e => (e.innerText ?? e.textContent).trim())", selector)
}

// shows checks that each text is rendered in some match of a selector.
func (b *browser) shows(selector string, wanted ...string) {
	b.Helper()
	texts := b.texts(selector)
	for _, want := range wanted {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, want) }) {
			b.Errorf("no %s shows %q: %.2000q", selector, want, texts)
		}
	}
}

func (b *browser) counts(selector string, want int) {
	b.Helper()
	if len(b.texts(selector)) != want {
		b.Errorf("%s = %.200q, want %d of them", selector, b.texts(selector), want)
	}
}

// A look is a screen and a colour scheme.
type look struct {
	name, scheme  string
	width, height int64
}

var looks = []look{{"light", "light", 1280, 800}, {"dark", "dark", 1280, 800}, {"phone", "light", 375, 740}}

func (b *browser) look(l look) {
	b.do(chromedp.EmulateViewport(l.width, l.height))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: l.scheme}},
	})
	b.must(err)
}

// inspect holds the page to testdata/inspect.js in every look. With SKEIN_TEST_SCREENSHOTS
// set to a folder, it saves a picture of each.
func (b *browser) inspect(name string) {
	b.Helper()
	script, err := os.ReadFile("testdata/inspect.js")
	b.must(err)
	for _, l := range slices.Backward(looks) {
		b.look(l)
		if faults := evaluate[[]string](b, "%s", script); len(faults) > 0 {
			b.Errorf("%s, %s: %q", name, l.name, faults)
		}
		if folder := os.Getenv("SKEIN_TEST_SCREENSHOTS"); folder != "" {
			b.do(chromedp.EmulateViewport(l.width, min(evaluate[int64](b, "document.documentElement.scrollHeight"), 2*l.height)))
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			b.must(err)
			b.must(os.WriteFile(filepath.Join(folder, name+"-"+l.name+".png"), picture, 0o600))
			b.look(l)
		}
	}
}
