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
	ReplyTo      []newAddress `json:"reply_to,omitempty" maxItems:"1000"`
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

func (s *server) addIngest() {
	add := post("/v1/messages", "ingest", "Store messages (role write)", http.StatusOK)
	add.MaxBodyBytes = maxBulkBytes
	route(s, add, ingest)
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
