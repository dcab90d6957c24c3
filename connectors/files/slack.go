package files

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/slackjson"
)

// What a Slack export consists of. Any other file among these is read by itself.
var (
	slackLists = []string{
		"channels.json", "groups.json", "mpims.json", "dms.json", "users.json", "org_users.json", "integration_logs.json",
		"canvases.json", "content_flags.json", "file_conversations.json", "huddle_transcripts.json", "lists.json",
	}
	// The uploads that slackdump saves may be those of a private channel.
	slackParts = slices.Concat(slackLists, []string{"*/" + slackjson.DayFile, "__uploads/*/*", "*/attachments/F[0-9A-Z]*-*"})
)

var errUnlisted = errors.New("none of the export's lists names this channel, which may be private; add it to channels.json")

// slackFiles returns the files of the export at the root of fsys, if there is one.
func slackFiles(fsys fs.FS) (names []string) {
	if !slackjson.IsExport(fsys) {
		return nil
	}
	for _, pattern := range slackParts {
		found, _ := fs.Glob(fsys, pattern) // the patterns are well formed
		names = append(names, found...)
	}
	return names
}

// addSlack plans a folder that is a Slack export as if it were one file, and marks
// its files as taken, so that the walk skips them.
func (p *plan) addSlack(dir string) {
	fsys := os.DirFS(dir)
	names := slackFiles(fsys)
	if names == nil {
		return
	}
	export := file{path: dir, settings: p.settings, isSlack: true}
	times := fnv.New64a()
	for _, name := range names {
		p.taken[filepath.Join(dir, name)] = true
		if info, err := fs.Stat(fsys, name); err == nil { // the real read reports errors
			export.size += info.Size()
			fmt.Fprintln(times, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	export.modified = int64(times.Sum64())
	p.bytes += export.size
	p.streams = append(p.streams, fileStream{export})
}

// slackItems reads the export at the root of fsys, which lies at place.
func slackItems(fsys fs.FS, place string, s *settings) iter.Seq[item] {
	return func(yield func(item) bool) {
		export, err := slackjson.OpenExport(fsys, s.channels())
		if err != nil {
			yield(item{place: place, err: damaged(err)})
			return
		}
		if !yieldAll(yield, slices.Concat(leftOutNote(export, place, s), slackRejects(export.Rejects, place))) {
			return
		}
		for _, day := range export.Days() {
			items, err := slackDayItems(export, day, place)
			if !yieldAll(yield, items) || errors.Is(err, errExpansion) {
				return
			}
		}
	}
}

func slackDayItems(export *slackjson.Export, day, root string) (items []item, _ error) {
	place := filepath.Join(root, day)
	batch, err := export.ReadDay(day)
	if err != nil {
		return []item{{place: place, err: damaged(err)}}, err
	}
	for _, m := range batch.Messages {
		items = append(items, ready(place, 0, m))
	}
	for _, deletion := range batch.Deleted {
		items = append(items, item{place: place, raw: []byte(deletion.ID), deletes: &deletion})
	}
	return append(items, slackRejects(batch.Rejects, root)...), nil
}

func slackRejects(rejects []connectors.Reject, root string) (items []item) {
	for _, r := range rejects {
		items = append(items, item{place: filepath.Join(root, r.Place), err: errors.New(r.Cause)})
	}
	return items
}

// leftOutNote tells the user of the channels that they may have wanted.
func leftOutNote(export *slackjson.Export, place string, s *settings) (items []item) {
	tell := func(reason slackjson.Reason, what, advice string) {
		if n := len(export.LeftOut[reason]); n > 0 {
			if n > 1 {
				what += "s"
			}
			items = append(items, item{place: place, err: notice{fmt.Errorf("left out %d %s; %s", n, what, advice)}})
		}
	}
	private := s.optionName("--private", "private_channels = true")
	direct := s.optionName("--direct", "direct_messages = true")
	tell(slackjson.Private, "private channel", "to read such channels, use "+private)
	tell(slackjson.Direct, "direct conversation", "to read direct messages, use "+direct)
	if len(export.Days()) == 0 {
		tell(slackjson.NotChosen, "channel", "none is left, so choose among "+strings.Join(export.LeftOut[slackjson.NotChosen], ", "))
	}
	for _, folder := range export.LeftOut[slackjson.Unlisted] {
		items = append(items, item{place: filepath.Join(place, folder), err: errUnlisted})
	}
	return items
}
