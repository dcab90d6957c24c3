package files

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skein/skein/connectors"
)

const envelope = "From ada@example.com Tue Mar  5 09:00:00 2024\n"

func eml(id string) string {
	return fmt.Sprintf("From: ada@example.com\nMessage-ID: <%s@x>\nSubject: %s\n\nAbout %s.\n", id, id, id)
}

func mbox(ids ...string) string {
	var b strings.Builder
	for _, id := range ids {
		b.WriteString(envelope + eml(id) + "\n")
	}
	return b.String()
}

func jsonl(ids ...string) string {
	var b strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&b, `{"message_id":"%s@x","subject":%q,"text":"About %s."}`+"\n", id, id, id)
	}
	return b.String()
}

func emlx(id string) string {
	return fmt.Sprintf("%-10d\n%s<?xml version=\"1.0\"?>\n<plist><dict></dict></plist>\n", len(eml(id)), eml(id))
}

// numbered returns the ids from m<from> up to, but without, m<to>.
func numbered(from, to int) (ids []string) {
	for i := from; i < to; i++ {
		ids = append(ids, fmt.Sprint("m", i))
	}
	return ids
}

// A tree maps slash-separated paths to contents.
type tree map[string]string

func (files tree) writeTo(t testing.TB, dir string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}

func writeFile(t testing.TB, content string) string {
	t.Helper()
	return filepath.Join(tree{"file": content}.writeTo(t, t.TempDir()), "file")
}

func (files tree) zip(t testing.TB) string {
	t.Helper()
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		member, err := w.Create(name)
		must(t, err)
		_, err = member.Write([]byte(files[name]))
		must(t, err)
	}
	must(t, w.Close())
	return b.String()
}

func (files tree) tar(t testing.TB) string {
	t.Helper()
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))}))
		_, err := w.Write([]byte(files[name]))
		must(t, err)
	}
	must(t, w.Close())
	return b.String()
}

func gzipped(t testing.TB, content string) string {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write([]byte(content))
	must(t, err)
	must(t, w.Close())
	return b.String()
}

// A result is the batches of one Sync, and their sum.
type result struct {
	connectors.Batch
	batches []connectors.Batch
}

func (r result) ids() (ids []string) {
	for _, m := range r.Messages {
		ids = append(ids, strings.TrimSuffix(m.ID, "@x"))
	}
	return ids
}

// rejects gives each as "place: cause", with places relative to dir.
func (r result) rejects(dir string) (lines []string) {
	for _, reject := range r.Rejects {
		place := strings.TrimPrefix(reject.Place, dir+string(filepath.Separator))
		cause, _, _ := strings.Cut(reject.Cause, ";")
		lines = append(lines, filepath.ToSlash(place)+": "+cause)
	}
	return lines
}

// cursors stand in for the store.
type cursors map[connectors.Stream]string

func (c cursors) get(_ context.Context, s connectors.Stream) (string, error) { return c[s], nil }

func (c cursors) try(ctx context.Context, connector connectors.Connector) (r result, err error) {
	err = connector.Sync(ctx, c.get, func(_ context.Context, b connectors.Batch) error {
		c[b.Stream] = b.Cursor
		r.batches = append(r.batches, b)
		r.Messages = append(r.Messages, b.Messages...)
		r.Rejects = append(r.Rejects, b.Rejects...)
		r.Deleted = append(r.Deleted, b.Deleted...)
		r.Listings = append(r.Listings, b.Listings...)
		r.Restart = r.Restart || b.Restart
		r.Skipped += b.Skipped
		r.LeftOut += b.LeftOut
		return nil
	})
	return r, err
}

func (c cursors) sync(t testing.TB, paths ...string) result {
	t.Helper()
	r, err := c.try(t.Context(), &Connector{Paths: paths})
	must(t, err)
	return r
}

func read(t testing.TB, paths ...string) result {
	t.Helper()
	return cursors{}.sync(t, paths...)
}

func readIncluding(t testing.TB, path string, kinds ...string) result {
	t.Helper()
	r, err := cursors{}.try(t.Context(), &Connector{Paths: []string{path}, Options: Options{Include: kinds}})
	must(t, err)
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
