package slackjson

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"github.com/skein/skein/connectors"
)

// DayFile is the pattern of the name of a file that holds a day of a channel.
const DayFile = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].json"

const dayFiles = "*/" + DayFile

// lists are the files that name an export's channels, each with the kind that it holds.
var lists = []struct {
	file string
	kind Channel
}{
	{"channels.json", Channel{}},
	{"groups.json", Channel{Private: true}},
	{"mpims.json", Channel{GroupIM: true}},
	{"dms.json", Channel{IM: true}},
}

// IsExport reports whether the root of fsys is a workspace export: a list of
// channels beside folders of days. It does not look inside a wrapping folder.
func IsExport(fsys fs.FS) bool {
	for _, list := range lists {
		if _, err := fs.Stat(fsys, list.file); err == nil {
			days, _ := fs.Glob(fsys, dayFiles) // The pattern is well formed.
			return len(days) > 0
		}
	}
	return false
}

// An Export is an open workspace export. It is safe for concurrent use.
type Export struct {
	// LeftOut names, by reason, the channels whose messages are not among Days.
	LeftOut map[Reason][]string
	// Rejects are the faults in the lists of users and channels.
	Rejects []connectors.Reject

	fsys  fs.FS
	names exportNames
	// days holds the channel of each file to read.
	days map[string]Channel
}

type exportNames struct {
	users  map[string]User
	public map[string]string
}

func (n exportNames) User(id string) User            { return n.users[id] }
func (n exportNames) PublicChannel(id string) string { return n.public[id] }

// OpenExport reads an export's lists of users and channels, any of which may be missing.
func OpenExport(fsys fs.FS, chosen Channels) (*Export, error) {
	e := &Export{
		LeftOut: map[Reason][]string{}, fsys: fsys, days: map[string]Channel{},
		names: exportNames{map[string]User{}, map[string]string{}},
	}
	for _, file := range []string{"org_users.json", "users.json"} {
		if err := readList(e, file, func(u User) { e.names.users[u.ID] = u }); err != nil {
			return nil, err
		}
	}
	byFolder, err := e.readChannels()
	if err != nil {
		return nil, err
	}
	days, err := fs.Glob(fsys, dayFiles)
	if err != nil {
		return nil, err
	}
	for _, day := range days {
		folder := path.Dir(day)
		channel, listed := byFolder[fold(folder)]
		reason := chosen.LeavesOut(channel)
		name := channel.Title()
		if !listed {
			reason = Unlisted
			name = strings.ToValidUTF8(folder, "\uFFFD")
		}
		if reason == "" {
			e.days[day] = channel
		} else if !slices.Contains(e.LeftOut[reason], name) {
			e.LeftOut[reason] = append(e.LeftOut[reason], name)
		}
	}
	return e, nil
}

// readChannels returns the channels under each name that their folders may have.
func (e *Export) readChannels() (map[string]Channel, error) {
	byFolder := map[string]Channel{}
	for _, list := range lists {
		err := readList(e, list.file, func(c Channel) {
			if c.ID == "" {
				return
			}
			c.Private = c.Private || list.kind.Private
			c.IM = c.IM || list.kind.IM
			c.GroupIM = c.GroupIM || list.kind.GroupIM
			if c.IsPublic() {
				e.names.public[c.ID] = c.Name
			}
			for _, folder := range append(spellings(cmp.Or(c.Name, c.ID)), c.ID) {
				byFolder[fold(folder)] = c
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return byFolder, nil
}

var zipCodePages = []*charmap.Charmap{
	charmap.CodePage437, charmap.CodePage850, charmap.CodePage866, charmap.Windows1252, charmap.ISO8859_1, charmap.Macintosh,
}

// spellings returns a name, and what unzip tools make of it: Slack's archives do
// not declare their names to be UTF-8.
func spellings(name string) []string {
	all := []string{name}
	for _, page := range zipCodePages {
		misread, _ := page.NewDecoder().String(name) // Every byte decodes.
		all = append(all, misread)
	}
	return all
}

func fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func readList[T any](e *Export, file string, each func(T)) error {
	rejects, err := readArray(e.fsys, file, func(item T) error {
		each(item)
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	e.Rejects = append(e.Rejects, rejects...)
	return err
}

// Days returns the files of the chosen channels, by channel and then by date.
func (e *Export) Days() []string { return slices.Sorted(maps.Keys(e.days)) }

// ReadDay returns the Messages, Deleted and Rejects of one of Days. A file that is
// cut short gives what precedes the cut, and a reject such as "general/2026-01-05.json:88".
// An error means that the file could not be opened.
func (e *Export) ReadDay(name string) (b connectors.Batch, err error) {
	channel := e.days[name]
	b.Rejects, err = readArray(e.fsys, name, func(r Row) error {
		switch {
		case r.Deletes() != 0:
			b.Deleted = append(b.Deleted, channel.Deletion(r.Deletes()))
		case r.IsMessage():
			b.Messages = append(b.Messages, channel.Message(&r, e.names))
		default:
			return r.Fault()
		}
		return nil
	})
	slices.SortStableFunc(b.Messages, func(a, b connectors.Message) int { return a.Date.Compare(b.Date) })
	return b, err
}
