package agentmailtest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxLimit    = 100
	maxBatchGet = 500
	sortable    = "2006-01-02T15:04:05.000000000"
)

var restricted = []string{"spam", "blocked", "unauthenticated", "trash"}

func (s *Server) me(c call) (any, *refusal) {
	reply := object{"scope_type": "organization", "scope_id": "org_1", "organization_id": "org_1"}
	if c.scope.Pod != "" {
		reply["scope_type"] = "pod"
		reply["scope_id"] = c.scope.Pod
		reply["pod_id"] = c.scope.Pod
	}
	if c.scope.Inbox != "" {
		reply["scope_type"] = "inbox"
		reply["scope_id"] = c.scope.Inbox
		reply["inbox_id"] = c.scope.Inbox
	}
	return reply, nil
}

// listInboxes serves a key only the list of its own scope, or of a narrower one.
func (s *Server) listInboxes(c call) (any, *refusal) {
	pod := c.PathValue("pod")
	if c.scope.Inbox != "" || c.scope.Pod != "" && c.scope.Pod != pod {
		return nil, &refusal{http.StatusForbidden, "forbidden"}
	}
	inboxes := slices.DeleteFunc(slices.Clone(s.inboxes), func(i *inbox) bool { return !Scope{Pod: pod}.reaches(i) })
	return page(s, c, "inboxes", inboxes, func(i *inbox) string { return i.Created.Format(sortable) })
}

func (s *Server) getInbox(c call) (any, *refusal) { return c.inbox, nil }

func (s *Server) listMessages(c call) (any, *refusal) {
	after, errAfter := time.Parse(time.RFC3339, cmp.Or(c.FormValue("after"), "0000-01-01T00:00:00Z"))
	before, errBefore := time.Parse(time.RFC3339, cmp.Or(c.FormValue("before"), "9999-01-01T00:00:00Z"))
	if errAfter != nil || errBefore != nil || c.Form.Has("labels") { // No encoding of labels is safe.
		return nil, invalid
	}
	isIncluded := func(label string) bool { return c.FormValue("include_"+label) == "true" }
	unasked := slices.DeleteFunc(slices.Clone(restricted), isIncluded)
	for _, label := range c.scope.Hidden {
		if c.scope.RefusesFlags && c.FormValue("include_"+label) == "true" {
			return nil, &refusal{http.StatusForbidden, "missing_permission"}
		}
	}
	var items []*stored
	for _, m := range c.inbox.messages {
		if m.Timestamp.After(after) && m.Timestamp.Before(before) && !m.hasAny(unasked) && !m.hasAny(c.scope.Hidden) {
			items = append(items, m.listed())
		}
	}
	return page(s, c, "messages", items, func(m *stored) string { return m.Timestamp.UTC().Format(sortable) + m.ID })
}

func (c call) message(id string) *stored {
	if m := c.inbox.messages[id]; m != nil && !m.hasAny(c.scope.Hidden) {
		return m
	}
	return nil
}

func (s *Server) getMessage(c call) (any, *refusal) {
	if m := c.message(c.PathValue("message")); m != nil {
		return m, nil
	}
	return nil, notFound
}

func (s *Server) batchGet(c call) (any, *refusal) {
	var request struct {
		IDs []string `json:"message_ids"`
	}
	err := json.NewDecoder(c.Body).Decode(&request)
	distinct := slices.Compact(slices.Sorted(slices.Values(request.IDs)))
	if err != nil || len(request.IDs) > maxBatchGet || len(distinct) < len(request.IDs) {
		return nil, invalid
	}
	items := []*stored{}
	for _, id := range request.IDs {
		if m := c.message(id); m != nil {
			items = append(items, m.listed())
		}
	}
	return object{"limit": maxBatchGet, "count": len(items), "messages": items}, nil
}

func (s *Server) listEvents(c call) (any, *refusal) {
	return page(s, c, "events", slices.Clone(c.inbox.events), func(e labelEvent) string { return e.ID })
}

func (s *Server) download(c call) (any, *refusal) {
	m := c.message(c.PathValue("message"))
	if m == nil || c.FormValue("signature") != s.signature() {
		return nil, &refusal{status: http.StatusForbidden}
	}
	return object{"text": m.Text, "html": m.HTML}, nil
}

func (c call) attachment() *Attachment {
	if m := c.message(c.PathValue("message")); m != nil {
		for _, a := range m.Attachments {
			if a.ID == c.PathValue("attachment") && a.Content != nil {
				return &a
			}
		}
	}
	return nil
}

func (s *Server) getAttachment(c call) (any, *refusal) {
	a := c.attachment()
	if a == nil {
		return nil, notFound
	}
	link := fmt.Sprintf("%s/cdn/%s/%s/%s?signature=%s", s.origin, url.PathEscape(c.inbox.ID), url.PathEscape(c.PathValue("message")), a.ID, s.signature())
	return object{"attachment_id": a.ID, "size": a.Size, "download_url": link, "expires_at": s.clock.Add(time.Hour)}, nil
}

func (s *Server) downloadAttachment(c call) (any, *refusal) {
	a := c.attachment()
	if a == nil || c.FormValue("signature") != s.signature() {
		return nil, &refusal{status: http.StatusForbidden}
	}
	return a.Content, nil
}

func (m *stored) raw() []byte {
	made := fmt.Sprintf("Message-ID: %s\r\nFrom: %s\r\nSubject: %s\r\n\r\n%s", m.ID, m.From, m.Subject, m.Text)
	return []byte(cmp.Or(m.Raw, made))
}

func (s *Server) getRaw(c call) (any, *refusal) {
	m := c.message(c.PathValue("message"))
	if m == nil {
		return nil, notFound
	}
	link := fmt.Sprintf("%s/cdn/%s/%s/raw?signature=%s", s.origin, url.PathEscape(c.inbox.ID), url.PathEscape(m.ID), s.signature())
	return object{"message_id": m.ID, "size": len(m.raw()), "download_url": link, "expires_at": s.clock.Add(time.Hour)}, nil
}

func (s *Server) downloadRaw(c call) (any, *refusal) {
	m := c.message(c.PathValue("message"))
	if m == nil || c.FormValue("signature") != s.signature() {
		return nil, &refusal{status: http.StatusForbidden}
	}
	return m.raw(), nil
}

func (s *Server) signature() string { return fmt.Sprint("signed-", s.epoch) }

// page answers with the items whose keys follow the token's, highest first unless
// the request says otherwise. A token holds only for the filters that it came from.
func page[T any](s *Server, c call, name string, items []T, key func(T) string) (any, *refusal) {
	query := c.URL.Query()
	query.Del("page_token")
	prefix := fmt.Sprintln(s.epoch, c.URL.Path, query.Encode())
	token, _ := base64.StdEncoding.DecodeString(c.FormValue("page_token"))
	last, resumed := strings.CutPrefix(string(token), prefix)
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "10"))
	if err != nil || limit < 1 || limit > maxLimit || c.Form.Has("page_token") && !resumed {
		return nil, invalid
	}
	order := -1
	if query.Get("ascending") == "true" {
		order = 1
	}
	byKey := make(map[string]T, len(items))
	var keys []string
	for _, item := range items {
		if k := key(item); !resumed || order*strings.Compare(k, last) > 0 {
			byKey[k] = item
			keys = append(keys, k)
		}
	}
	slices.SortFunc(keys, func(a, b string) int { return order * strings.Compare(a, b) })
	items = []T{}
	for _, k := range keys[:min(limit, len(keys))] {
		items = append(items, byKey[k])
	}
	reply := object{"count": len(items), "limit": limit, name: items}
	if len(items) == limit { // So the last page may be empty.
		reply["next_page_token"] = base64.StdEncoding.EncodeToString([]byte(prefix + keys[limit-1]))
	}
	return reply, nil
}
