package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/sink"
)

// A newMessage lacks the fields that only an export carries, such as sightings, so a key cannot forge those.
type newMessage struct {
	MessageID    string       `json:"message_id" minLength:"1" doc:"New text under a known id is an edit. Mail from a mail source cannot be edited."`
	Text         string       `json:"text"`
	Kind         string       `json:"kind,omitempty" enum:"email,chat,document"`
	Date         time.Time    `json:"date,omitzero"`
	From         newAddress   `json:"from,omitzero"`
	To           []newAddress `json:"to,omitempty" maxItems:"1000"`
	Cc           []newAddress `json:"cc,omitempty" maxItems:"1000"`
	Subject      string       `json:"subject,omitempty"`
	InReplyTo    string       `json:"in_reply_to,omitempty"`
	Conversation string       `json:"conversation,omitempty"`
	Labels       []string     `json:"labels,omitempty" maxItems:"100"`
}

type newAddress struct {
	Address string `json:"address,omitempty"`
	Name    string `json:"name,omitempty"`
}

type ingestRequest struct {
	Messages []newMessage `json:"messages,omitempty" maxItems:"1000"`
	Raw      []string     `json:"raw,omitempty" maxItems:"1000" doc:"Whole RFC 5322 mails."`
}

func ingest(ctx context.Context, session *service.Session, in *scoped[ingestRequest]) (sink.Summary, error) {
	var bodies [][]byte
	for _, m := range in.Body.Messages {
		body, err := json.Marshal(m)
		if err != nil {
			return sink.Summary{}, usererr.New(usererr.Invalid, "a date is out of range; write it as RFC 3339, in UTC")
		}
		bodies = append(bodies, body)
	}
	for _, raw := range in.Body.Raw {
		bodies = append(bodies, []byte(raw))
	}
	return session.Ingest(ctx, in.Collection, bodies)
}

type syncInput struct {
	Name string `path:"name"`
}

type syncStarted struct {
	Source string `json:"source"`
}

func (s *server) addSources() {
	add := post("/v1/messages", "ingest", "Store messages (role write)", http.StatusOK)
	add.MaxBodyBytes = maxBulkBytes
	route(s, add, ingest)
	route(s, get("/v1/sources", "list-sources", "List the inboxes and folders that feed the key's collections (role write)"),
		func(ctx context.Context, session *service.Session, in *listInput) (*service.SourceList, error) {
			return session.Sources(ctx, in.request())
		})
	route(s, post("/v1/sources/{name}/sync", "start-sync", "Start a sync (role write)", http.StatusAccepted),
		func(ctx context.Context, session *service.Session, in *syncInput) (syncStarted, error) {
			return syncStarted{in.Name}, session.Sync(ctx, in.Name)
		})
	route(s, get("/v1/runs", "list-runs", "List the runs that fed one of the key's collections and no other (role write)"),
		func(ctx context.Context, session *service.Session, in *listInput) (*service.RunList, error) {
			return session.Runs(ctx, in.request())
		})
	route(s, get("/v1/stats", "get-stats", "Count what a collection holds (role write)"),
		func(ctx context.Context, session *service.Session, in *Scope) (service.Stats, error) {
			return session.Stats(ctx, in.Collection)
		})
	route(s, get("/v1/rejects", "list-rejects", "List the items that could not be read, the latest first (role write)"),
		func(ctx context.Context, session *service.Session, in *listInput) (*service.RejectList, error) {
			return session.Rejects(ctx, in.request())
		})
}
