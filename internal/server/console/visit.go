package console

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
)

// The lengths of a page.
const (
	resultsPerPage  = 20
	rowsPerPage     = 50
	messagesPerPage = 50
)

// A visit is one request of a signed-in key, within one of its collections.
type visit struct {
	*service.Session
	collection string
	form       url.Values
}

// newVisit returns a visit even with an error, so that the menu can be shown beside that.
func newVisit(session *service.Session, r *http.Request, least keys.Role) (*visit, error) {
	v := &visit{session, session.Key().Grants[0].Collection, r.Form}
	asked := collectionOf(r)
	if asked != "" && session.May(keys.Read, asked) == nil {
		v.collection = asked
	}
	return v, session.May(least, asked)
}

func (v *visit) field(name string) string { return strings.TrimSpace(v.form.Get(name)) }

func (v *visit) has(role keys.Role) bool { return v.May(role, v.collection) == nil }

// to returns the way to one of the collection's pages.
func (v *visit) to(page string, query url.Values) redirect {
	return redirect(strings.TrimSuffix(addressOf(v.collection)+page+"?"+query.Encode(), "?"))
}

// request asks for the visit's page of a list. A cursor leads only forwards, so the
// address keeps those of all pages so far.
func (v *visit) request(limit int) service.Request {
	r := service.Request{Collection: v.collection, Limit: limit}
	if trail := v.form["cursor"]; len(trail) > 0 {
		r.Cursor = trail[len(trail)-1]
	}
	return r
}

// A pager holds the links to the neighbouring pages, where there are any.
type pager struct {
	Number         int
	Previous, Next string
}

func (v *visit) pager(nextCursor string) pager {
	trail := v.form["cursor"]
	link := func(trail []string) string {
		query := url.Values{}
		for name, values := range v.form {
			if v.field(name) != "" && !slices.Contains(noticeFields, name) {
				query[name] = values
			}
		}
		query["cursor"] = trail
		return "?" + query.Encode()
	}
	p := pager{Number: len(trail) + 1}
	if len(trail) > 0 {
		p.Previous = link(trail[:len(trail)-1])
	}
	if nextCursor != "" {
		p.Next = link(append(slices.Clip(trail), nextCursor))
	}
	return p
}
