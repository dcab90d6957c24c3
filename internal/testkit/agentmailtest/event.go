package agentmailtest

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// MaxEventBody is the size of the largest body that an event carries. A larger one
// is replaced by a link.
const MaxEventBody = 64 << 10

// Event returns the body of a webhook delivery about a mail as it is now. The type
// is "message.received", "message.sent", or another in the manner of either.
func (s *Server) Event(eventType, inbox, id string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.event(eventType, s.inbox(inbox).messages[id])
}

func (s *Server) event(eventType string, m *stored) []byte {
	e := object{"type": "event", "event_type": eventType, "event_id": s.eventID()}
	switch {
	case eventType == "message.sent":
		e["send"] = object{
			"inbox_id": m.Inbox, "thread_id": m.Thread, "message_id": m.ID, "timestamp": m.Timestamp, "recipients": m.To,
		}
	case eventType == "message.security.override":
		e["message"] = object{"inbox_id": m.Inbox, "message_id": m.ID, "manual_override": m.Armor.Override}
	case strings.HasPrefix(eventType, "message.security."):
		e["message"] = object{"inbox_id": m.Inbox, "message_id": m.ID, "agent_armor": m.Armor}
	default:
		if m.ChecksNotInEvents {
			m = new(*m)
			m.Checks = nil
		}
		if m.Size > MaxEventBody {
			m = m.withoutBody()
			m.BodyURL = s.origin + "/cdn/" + url.PathEscape(m.Inbox) + "/" + url.PathEscape(m.ID) + "?signature=" + s.signature()
		}
		e["message"] = m
		e["thread"] = object{"inbox_id": m.Inbox, "thread_id": m.Thread, "last_message_id": m.ID}
	}
	return encode(e)
}

// A socket is a WebSocket that has subscribed.
type socket struct {
	conn  *websocket.Conn
	scope Scope
	out   chan []byte
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	const maxIDs, backlog = 10, 1000
	s.mu.Lock()
	c, refused := s.authorize(r)
	s.mu.Unlock()
	if refused != nil {
		refused.write(w)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	var request struct {
		Type    string
		Inboxes []string `json:"inbox_ids"`
	}
	if wsjson.Read(r.Context(), conn, &request) != nil || request.Type != "subscribe" || len(request.Inboxes) > maxIDs {
		_ = wsjson.Write(r.Context(), conn, object{"type": "error", "name": "ValidationError", "message": "bad subscription"})
		return
	}
	sock := &socket{conn, c.scope, make(chan []byte, backlog)}
	sock.out <- encode(object{"type": "subscribed"})
	s.mu.Lock()
	s.sockets[sock] = true
	s.mu.Unlock()
	for ctx := conn.CloseRead(r.Context()); ctx.Err() == nil; {
		select {
		case frame := <-sock.out:
			_ = conn.Write(ctx, websocket.MessageText, frame) // A failure closes the connection.
		case <-ctx.Done():
		}
	}
}

func (s *Server) announce(in *inbox, m *stored) {
	if m.hasAny(restricted) || slices.Contains(m.Labels, "agent-armor-held") {
		return
	}
	eventType := "message.received"
	if slices.Contains(m.Labels, "sent") {
		eventType = "message.sent"
	}
	for sock := range s.sockets {
		if sock.scope.reaches(in) {
			select {
			case sock.out <- s.event(eventType, m):
			default: // Nothing is queued for a client that has gone.
			}
		}
	}
}

// DropSockets cuts every WebSocket.
func (s *Server) DropSockets() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for sock := range s.sockets {
		_ = sock.conn.CloseNow()
	}
	clear(s.sockets)
}
