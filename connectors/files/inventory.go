package files

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
)

// A folder is what the plan saw of a watched folder.
type folder struct {
	inode uint64
	empty bool
	below []string // the names of its subfolders and links
}

func newFolder(dir string, entries []fs.DirEntry) folder {
	f := folder{inode: inode(dir), empty: len(entries) == 0}
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			f.below = append(f.below, printable(entry.Name()))
		}
	}
	return f
}

// An inventory is the cursor of a watched path as a whole. It remembers the
// folders, so that a later sync can tell which have been deleted.
type inventory struct {
	stream connectors.Stream
	// Complete says that the path has once been read to its end.
	Complete bool `json:"complete"`
	// Folders has the inode of each folder that holds anything, by its place.
	Folders map[string]uint64 `json:"folders"`
}

func loadInventory(ctx context.Context, path string, from *pass) (*inventory, error) {
	stream := connectors.Stream{Name: "watch:" + printable(path)}
	inv, err := checkpoint.LoadJSON[inventory](ctx, from.cursors, stream)
	if err != nil {
		return nil, err
	}
	inv.stream = stream
	if inv.Folders == nil {
		inv.Folders = map[string]uint64{}
	}
	return &inv, nil
}

func (inv *inventory) save(ctx context.Context, to *pass) error {
	return to.commit(ctx, connectors.Batch{Stream: inv.stream, Cursor: checkpoint.JSON(inv)})
}

// compare records the plan's folders, and returns the known ones that have been deleted or emptied.
// A folder that is only unreachable, as on a disk that is not mounted, gives an error instead.
func (inv *inventory) compare(p *plan) (gone []string, unreachable error) {
	for _, place := range slices.Sorted(maps.Keys(inv.Folders)) { // parents first
		now, listed := p.folders[place]
		switch {
		case listed && now.empty && now.inode != inv.Folders[place]:
			// This is what a mount point looks like without its disk.
			p.dropFolder(place)
			const fix = "mount it again, or put any file in it if the mail is gone"
			unreachable = cmp.Or(unreachable, fmt.Errorf("%s: an empty folder stands in its place; %s", place, fix))
		case listed && now.empty || !listed && p.lacks(place):
			gone = append(gone, place)
		case !listed:
			// It may be readable, if a link has let the walk see it by another name.
			if _, err := os.ReadDir(place); err != nil {
				unreachable = cmp.Or(unreachable, fmt.Errorf("%s: %s", place, cause(err)))
			}
		}
	}
	for place, now := range p.folders {
		if !now.empty {
			inv.Folders[place] = now.inode
		}
	}
	return gone, unreachable
}

// remove takes away the sightings, rejects and cursors of deleted folders.
func (inv *inventory) remove(ctx context.Context, gone []string, to *pass) error {
	for _, place := range gone {
		stream := connectors.Stream{Name: folderStreamName(place)}
		if _, err := to.cursors.Load(ctx, stream, nil); err != nil {
			return err
		}
		emptied := connectors.Batch{Stream: stream, Restart: true, Listings: []connectors.Listing{{Place: place}}}
		if err := to.commit(ctx, emptied); err != nil {
			return err
		}
		delete(inv.Folders, place)
	}
	return nil
}

// lacks reports whether the nearest folder above place that the walk could list
// has nothing, not even a broken link, that leads to it.
func (p *plan) lacks(place string) bool {
	parent := filepath.Dir(place)
	above, listed := p.folders[parent]
	if !listed {
		return parent != place && p.lacks(parent)
	}
	return !slices.Contains(above.below, filepath.Base(place))
}

func (p *plan) dropFolder(place string) {
	delete(p.folders, place)
	p.streams = slices.DeleteFunc(p.streams, func(s stream) bool {
		f, ok := s.(*folderStream)
		return ok && printable(f.name) == folderStreamName(place)
	})
}
