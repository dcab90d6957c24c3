package memory

import (
	"context"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A Hop is a step from a memory back to the messages that it rests on.
type Hop struct {
	ID    model.ID `json:"id"`
	Type  string   `json:"type" enum:"message,memory"`
	Depth int      `json:"depth"`
	// Of is the memory that cites it, and CitedBy the writer who did.
	Of      model.ID `json:"of,omitzero"`
	CitedBy string   `json:"cited_by,omitempty"`
	// Writer wrote the memory, or ran the sync that first brought the message.
	Writer string `json:"writer,omitempty"`
	// Text is a memory's, or a message's subject.
	Text      string        `json:"text,omitempty"`
	Date      time.Time     `json:"date,omitzero"`
	Status    Status        `json:"status,omitempty"`
	From      model.Address `json:"from,omitzero"`
	MessageID string        `json:"message_id,omitempty"`
	Source    string        `json:"source,omitempty"`
	Flags     []string      `json:"flags,omitempty"`
	Model     string        `json:"model,omitempty" doc:"The language model that drew the memory."`
	Quotes    []string      `json:"quotes,omitempty" doc:"The words of the message that the model cited."`
	// Hidden says that it is held, or not the asker's to see.
	Hidden bool `json:"hidden,omitempty"`
}

// Why walks from a memory to its sources, depth first. A memory that several paths reach
// is listed on each, and its own sources only on the first.
func (s *Store) Why(ctx context.Context, agent Agent, id string, view store.View) (hops []Hop, _ error) {
	snap, start, err := s.open(ctx, agent, id, view)
	if err != nil {
		return nil, err
	}
	var (
		messages store.Selection
		followed = map[model.ID]bool{}
		walk     func(Hop)
	)
	walk = func(hop Hop) {
		r := snap.find(agent, hop.ID)
		// A message counts as hidden until it is found below.
		hop.Hidden = r == nil || view != nil && r != start
		if hop.Hidden {
			hops = append(hops, hop)
			messages.IDs = append(messages.IDs, hop.ID)
			return
		}
		m := s.show(snap, agent.viewer(), r)
		hop.Writer = m.Writer
		hop.Text = m.Text
		hop.Date = m.Observed
		hop.Status = m.Status
		hop.Flags = m.Flags
		hop.Model = m.Model
		hops = append(hops, hop)
		if followed[r.ID] {
			return
		}
		followed[r.ID] = true
		cited := map[model.ID]bool{}
		for _, a := range r.Assertions {
			for _, source := range a.Sources {
				if !cited[source.ID] {
					cited[source.ID] = true
					walk(Hop{ID: source.ID, Type: source.Type, Depth: hop.Depth + 1, Of: r.ID, CitedBy: a.Writer})
				}
			}
		}
	}
	walk(Hop{ID: start.ID, Type: FromMemory})

	if view == nil {
		view = s.collection
	}
	found, err := view.Messages(ctx, messages)
	if err != nil {
		return nil, err
	}
	byID := model.ByID(found)
	for i := range hops {
		hop := &hops[i]
		if m := byID[hop.ID]; m != nil && (m.User == "" || agent.actsFor(m.User)) {
			hop.Hidden = false
			hop.Text = m.Title()
			hop.Date = m.Date
			hop.From = m.From
			hop.Quotes = snap.byID[hop.Of].quotes(m.ID)
			hop.MessageID = m.MessageID
			hop.Flags = m.Flags
			if len(m.Sightings) > 0 {
				hop.Writer = m.Sightings[0].Writer
				hop.Source = m.Sightings[0].Source
			}
		}
	}
	return hops, nil
}
