package files

import (
	"context"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skein/skein/connectors"
)

// The files that come with a chat export hold no text, and are passed over. Elsewhere
// they are rejects like any other.
var mediaExtensions = strings.Fields(`
	.jpg .jpeg .png .gif .webp .heic .heif .avif .bmp .svg .tgs .was
	.mp4 .mov .m4v .3gp .webm .mkv .avi .opus .ogg .oga .m4a .mp3 .aac .amr .wav .flac .vcf .vcard`)

// mediaDepth is how many folders below an export its media may lie, as in Telegram's
// chats/chat_01/photos.
const mediaDepth = 3

func isMedia(place string) bool {
	return slices.Contains(mediaExtensions, strings.ToLower(filepath.Ext(place)))
}

// belongsToChat reports whether a file is one of the media of an export nearby.
func belongsToChat(place string, hasChat func(dir string) bool) bool {
	if !isMedia(place) {
		return false
	}
	for range mediaDepth + 1 {
		place = filepath.Dir(place)
		if hasChat(place) {
			return true
		}
	}
	return false
}

// enterFolder lets hasChat answer for dir until leave is called. The folder is searched
// for a chat export only if the walk meets media.
func (p *plan) enterFolder(ctx context.Context, dir string, entries []fs.DirEntry) (leave func()) {
	p.walking[dir] = sync.OnceValue(func() bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			ext := strings.ToLower(filepath.Ext(entry.Name()))
			if ext != ".txt" && ext != ".json" || !entry.Type().IsRegular() {
				return false
			}
			info, err := entry.Info()
			return err == nil && p.newFile(filepath.Join(dir, entry.Name()), info).capacity(ctx) == chats
		})
	})
	return func() { delete(p.walking, dir) }
}

func (p *plan) hasChat(dir string) bool { return p.walking[dir] != nil && p.walking[dir]() }

// withoutMedia drops the rejects for the media of an archive's chat exports. It yields those
// for other media last, since only then is it known which folders have chats.
func withoutMedia(items iter.Seq[item]) iter.Seq[item] {
	return func(yield func(item) bool) {
		var media []item
		chatFolders := map[string]bool{}
		for it := range items {
			if it.ready != nil && it.ready.Kind == connectors.Chat {
				chatFolders[filepath.Dir(it.place)] = true
			}
			if isUnknownFormat(it.err) && isMedia(it.place) {
				media = append(media, it)
			} else if !yield(it) {
				return
			}
		}
		for _, it := range media {
			if !belongsToChat(it.place, func(dir string) bool { return chatFolders[dir] }) && !yield(it) {
				return
			}
		}
	}
}
