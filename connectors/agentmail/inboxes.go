package agentmail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skein/skein/connectors"
)

type inbox struct {
	ID  string `json:"inbox_id"`
	Pod string `json:"pod_id"`
}

// A scope is what an API key can reach.
type scope struct {
	Type  string `json:"scope_type"`
	ID    string `json:"scope_id"`
	Pod   string `json:"pod_id"`
	Inbox string `json:"inbox_id"`
}

// An inboxFinder lists the inboxes. After a transient error it resumes where it stopped,
// so that a long list can be completed under a tight rate limit.
type inboxFinder struct {
	mu    sync.Mutex
	scope *scope
	found []inbox
	token string

	// parts is the last whole result, by inbox in lower case.
	parts atomic.Pointer[map[string]connectors.Stream]
}

// Parts returns a part for each inbox, and none without an API key. It does not remove the mail
// of an inbox that is no longer listed, since the key's scope may only have been narrowed.
func (c *Connector) Parts(ctx context.Context, _ connectors.CursorFunc, _ connectors.EmitFunc) ([]connectors.Stream, error) {
	if c.opts.APIKey == "" {
		return nil, nil
	}
	inboxes, err := c.finder.inboxes(ctx, c.api, c.opts.Inboxes)
	if err != nil {
		return nil, fmt.Errorf("list inboxes: %w", classify(err))
	}
	var parts []connectors.Stream
	byInbox := make(map[string]connectors.Stream, len(inboxes))
	for _, i := range inboxes {
		if key := strings.ToLower(i.ID); key != "" && byInbox[key].Name == "" {
			byInbox[key] = c.part(i)
			parts = append(parts, byInbox[key])
		}
	}
	c.finder.parts.Store(&byInbox)
	return parts, nil
}

var errNoPod = connectors.Permanent(errors.New("the inbox's pod is unknown; check its address and the API key's scope"))

// part leaves the collection empty if it takes a pod that is unknown.
func (c *Connector) part(i inbox) connectors.Stream {
	if c.opts.byPod() && i.Pod == "" {
		return connectors.Stream{Name: i.ID}
	}
	return connectors.Stream{Name: i.ID, Collection: c.opts.collection(i)}
}

func (c *Connector) lacksPod(part connectors.Stream) bool {
	return c.opts.byPod() && part.Collection == ""
}

// knownPart returns an inbox's part, or the zero Stream if Parts has yet to find it.
func (c *Connector) knownPart(inbox string) connectors.Stream {
	if parts := c.finder.parts.Load(); parts != nil {
		if part := (*parts)[strings.ToLower(inbox)]; !c.lacksPod(part) {
			return part
		}
	}
	return connectors.Stream{}
}

func (f *inboxFinder) inboxes(ctx context.Context, api client, chosen []string) ([]inbox, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.find(ctx, api, chosen); err != nil {
		return nil, err
	}
	found := f.found
	f.found = nil
	return found, nil
}

func (f *inboxFinder) find(ctx context.Context, api client, chosen []string) error {
	if len(chosen) > 0 {
		return f.lookUp(ctx, api, chosen)
	}
	if f.scope == nil {
		var s scope
		if err := api.get(ctx, "/auth/me", nil, &s); err != nil {
			return err
		}
		f.scope = &s
	}
	switch s := f.scope; s.Type {
	case "inbox":
		return f.lookUp(ctx, api, []string{cmp.Or(s.Inbox, s.ID)})
	case "pod":
		return f.list(ctx, api, path("pods", cmp.Or(s.Pod, s.ID), "inboxes"))
	}
	return f.list(ctx, api, "/inboxes")
}

func (f *inboxFinder) lookUp(ctx context.Context, api client, ids []string) error {
	for _, id := range ids[len(f.found):] {
		found, err := api.inbox(ctx, id)
		if hasStatus(err, http.StatusNotFound) {
			found = inbox{ID: id} // Its own sync reports the error, and the other inboxes go on.
		} else if err != nil {
			return err
		}
		f.found = append(f.found, found)
	}
	return nil
}

func (f *inboxFinder) list(ctx context.Context, api client, path string) error {
	for restarted := false; ; {
		var page struct {
			Inboxes []inbox
			Next    string `json:"next_page_token"`
		}
		switch err := api.get(ctx, path, paging(f.token), &page); {
		case isBadToken(err, f.token) && !restarted:
			f.found = nil
			f.token = ""
			restarted = true
			continue
		case err != nil:
			return err
		}
		f.found = append(f.found, page.Inboxes...)
		f.token = page.Next
		if f.token == "" {
			return nil
		}
	}
}
