package people

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/text/analysis"
)

// ErrNotFound says that a collection has nobody by some name.
var ErrNotFound = usererr.New(usererr.NotFound, "no such person")

// A Person is one or more handles.
type Person struct {
	// ID is that of the handle with the most messages. So is Name, but a handle that has sent any comes first.
	ID       model.ID `json:"id"`
	Name     string   `json:"name,omitempty"`
	Handles  []Handle `json:"handles" nullable:"false"`
	Messages int      `json:"messages" doc:"Sent and received."`
	Sent     int      `json:"sent"`
}

// A Handle is an address, a chat id, or a bare name within its chat.
type Handle struct {
	ID       model.ID `json:"id"`
	Address  string   `json:"address,omitempty"`
	Name     string   `json:"name,omitempty"`
	Messages int      `json:"messages"`
}

// fitting returns the handle that query spells, or else those that have its words.
func (p *Person) fitting(query string) []Handle {
	if i := slices.IndexFunc(p.Handles, func(h Handle) bool { return h.is(query) }); i >= 0 {
		return p.Handles[i : i+1]
	}
	return slices.DeleteFunc(slices.Clone(p.Handles), func(h Handle) bool { return !h.has(query) })
}

func (h Handle) is(query string) bool {
	query = model.FoldAddress(unbracket(query))
	return query != "" && (query == h.Address || query == h.ID.String())
}

// has is false for a whole address, which another that merely shares its words is not.
func (h Handle) has(query string) bool {
	if isAddress(query) {
		return false
	}
	own := words(h.Name + " " + h.Address)
	wanted := words(query)
	query = strings.TrimSpace(query)
	if len(wanted) == 0 && query != "" {
		return query == h.Name // A chat's name may be an emoji alone.
	}
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(own, word) })
}

func words(text string) []string {
	all := analysis.WordsOf(text)
	slices.Sort(all) // Names are written both ways round.
	return all
}
