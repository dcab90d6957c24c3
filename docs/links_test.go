// Package docs holds the manual, and a test that its links lead somewhere.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, link := range brokenLinks(t, os.DirFS("..")) {
		t.Error(link)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	const fence = "```\n"
	repository := fstest.MapFS{
		"README.md": {Data: []byte("# Top\n" +
			"[ok](#top) [ok](docs) [ok](https://example.com/none.md#none) [ok](docs/a.md#host-origin-and-tls)\n" +
			"[ok](docs/a.md#limits-1) `[code](none.md)`\n" + fence + "[code](none.md)\n" + fence +
			"[bad](#none) ![bad](none.png) [bad,\nwrapped](docs/a.md#a-comment)\n")},
		"docs/a.md": {Data: []byte("## Host, `Origin` and TLS\n## Limits\n## Limits\n" + fence + "# A comment\n" + fence +
			"[ok](../README.md#top) [bad](README.md)\n")},
	}
	want := []string{
		"README.md links to #none: no such heading",
		"README.md links to none.png: no such file",
		"README.md links to docs/a.md#a-comment: no such heading",
		"docs/a.md links to README.md: no such file",
	}
	if got := brokenLinks(t, repository); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	// relativeLink matches no target with a colon, such as a URL.
	relativeLink = regexp.MustCompile(`\]\(([^):\s]+)\)`)
)

// brokenLinks describes each relative link to a file or a heading that does not exist.
func brokenLinks(t *testing.T, repository fs.FS) []string {
	t.Helper()
	var broken []string
	for _, page := range markdownFiles(t, repository) {
		prose := codeSpan.ReplaceAllString(withoutCodeBlocks(t, repository, page), "")
		for _, match := range relativeLink.FindAllStringSubmatch(prose, -1) {
			link := match[1]
			file, anchor, hasAnchor := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				broken = append(broken, fmt.Sprintf("%s links to %s: no such file", page, link))
			} else if hasAnchor && !slices.Contains(anchors(withoutCodeBlocks(t, repository, target)), anchor) {
				broken = append(broken, fmt.Sprintf("%s links to %s: no such heading", page, link))
			}
		}
	}
	return broken
}

// markdownFiles leaves out test data, build output and hidden folders such as .git.
func markdownFiles(t *testing.T, repository fs.FS) []string {
	t.Helper()
	var files []string
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && (hidden || entry.Name() == "testdata" || name == "bin") {
			return fs.SkipDir
		}
		if path.Ext(name) == ".md" {
			files = append(files, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func withoutCodeBlocks(t *testing.T, repository fs.FS, file string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, file)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(text), "")
}

// anchors names a page's headings as GitHub does: "Host, Origin" is host-origin, and a second "Limits" is limits-1.
func anchors(page string) []string {
	var names []string
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		name := strings.ReplaceAll(words, " ", "-")
		repeats := seen[name]
		seen[name]++
		if repeats > 0 {
			name = fmt.Sprintf("%s-%d", name, repeats)
		}
		names = append(names, name)
	}
	return names
}
