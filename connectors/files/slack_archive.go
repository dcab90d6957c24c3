package files

import (
	"archive/zip"
	"io"
	"io/fs"
	"iter"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/connectors/internal/slackjson"
)

// slackInZip returns the items of a zip's exports, at any depth, and the places of
// the members that they are made of.
func (in *input) slackInZip(archive *zip.Reader) (exports []iter.Seq[item], taken map[string]bool) {
	taken = map[string]bool{}
	for _, member := range archive.File {
		place, wanted := in.memberPlace(member.Name)
		if !wanted || taken[place] || member.Flags&zipEncrypted != 0 || !slices.Contains(slackLists, filepath.Base(place)) {
			continue
		}
		folder, err := fs.Sub(archive, path.Dir(in.memberName(place)))
		if err != nil {
			continue
		}
		// The wrapper also hides Sub's Glob, which takes a folder's name for a pattern.
		fsys := meteredFS{folder, in.meter, &in.meter.unpacked}
		root := filepath.Dir(place)
		names := slackFiles(fsys)
		for _, name := range names {
			taken[filepath.Join(root, name)] = true
		}
		if names != nil {
			exports = append(exports, slackItems(fsys, root, in.settings))
		}
	}
	return exports, taken
}

// memberName undoes memberPlace.
func (in *input) memberName(place string) string {
	return strings.TrimPrefix(filepath.ToSlash(place[len(in.place):]), "/")
}

var slackUpload = regexp.MustCompile(`/__uploads/[^/]+/[^/]+$|/attachments/F[0-9A-Z]+-[^/]+$`)

// A slackSpool is a temporary zip. It collects the members that look like Slack's from an archive that
// can only be read sequentially, such as a tar, since an export's lists may come after its messages.
type slackSpool struct {
	scratch *scratchFile
	writer  *zip.Writer
}

// splitSequentially yields the items that split finds in an archive, and then those of
// the members that went to the spool.
func (in *input) splitSequentially(split func(in *input) iter.Seq[item]) iter.Seq[item] {
	return func(yield func(item) bool) {
		front := *in
		front.spool = &slackSpool{}
		defer front.spool.close()
		for it := range split(&front) {
			if !yield(it) {
				return
			}
		}
		front.spool.items(in)(yield)
	}
}

func (in *input) looksLikeSlack() bool {
	name := filepath.Base(in.place)
	if slackUpload.MatchString(filepath.ToSlash(in.place)) {
		return true
	}
	if !slices.Contains(slackLists, name) && !matchesAny([]string{slackjson.DayFile}, name) {
		return false
	}
	head, _ := in.Peek(headSize) // the real read reports errors
	return jsonArray.Match(head)
}

// add keeps as much of a member as can be read.
func (z *slackSpool) add(name string, content *input) (err error) {
	if z.scratch == nil {
		if z.scratch, err = newScratchFile(); err != nil {
			return err
		}
		z.writer = zip.NewWriter(z.scratch)
	}
	modified := time.Unix(max(content.modified.Unix(), 0), 0)
	member, err := z.writer.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, Modified: modified})
	if err == nil {
		_, err = io.Copy(member, content.Reader)
	}
	return err
}

func (z *slackSpool) items(in *input) iter.Seq[item] {
	if z.scratch == nil {
		return none
	}
	if err := z.writer.Close(); err != nil {
		return one(in.damage(err, 0))
	}
	return in.zipMembers(z.scratch, z.scratch.size)
}

func (z *slackSpool) close() {
	if z.scratch != nil {
		z.scratch.Close()
	}
}
