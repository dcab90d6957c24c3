package people

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/text/analysis"
)

// ErrNotFound means that nobody in the collection matches a query.
var ErrNotFound = usererr.New(usererr.NotFound, "no such person")

// A Person is one or more handles.
type Person struct {
	// ID is the id of the handle with the most messages. Name is that handle's name too,
	// unless it has sent nothing and another handle has.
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

// matchingHandles returns the handle whose id or address is query, or else those that have its words.
func (p *Person) matchingHandles(query string) []Handle {
	if i := slices.IndexFunc(p.Handles, func(h Handle) bool { return h.is(query) }); i >= 0 {
		return p.Handles[i : i+1]
	}
	return slices.DeleteFunc(slices.Clone(p.Handles), func(h Handle) bool { return !h.hasWordsOf(query) })
}

// is reports whether query is the handle's address or id.
func (h Handle) is(query string) bool {
	query = model.FoldAddress(unbracket(query))
	return query != "" && (query == h.Address || query == h.ID.String())
}

// hasWordsOf reports whether the handle's name and address have all words of query. It is false
// if query is a whole address: ada@example.com must not match ada.park@example.com.
func (h Handle) hasWordsOf(query string) bool {
	if isAddress(query) {
		return false
	}
	own := sortedWords(h.Name + " " + h.Address)
	wanted := sortedWords(query)
	query = strings.TrimSpace(query)
	if len(wanted) == 0 && query != "" {
		return query == h.Name // A name in a chat may be just an emoji.
	}
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(own, word) })
}

// sortedWords returns the words of a name in sorted order, so that "Park, Ada" equals "Ada Park".
func sortedWords(name string) []string {
	words := analysis.WordsOf(name)
	slices.Sort(words)
	return words
}
