package memory

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// open returns the book and one memory in it. A view narrows as in a [Query].
func (s *Shelf) open(ctx context.Context, agent Agent, id string, view store.View) (*book, *record, error) {
	b, err := s.mirror.Load(ctx, s.collection)
	if err != nil {
		return nil, nil, err
	}
	r, err := b.find(agent, id)
	if err != nil {
		return nil, nil, err
	}
	if kept, err := within(ctx, view, []*record{r}); err != nil {
		return nil, nil, err
	} else if len(kept) == 0 {
		return nil, nil, errNoSuchMemory
	}
	return b, r, nil
}

// Get returns a memory, whatever its status.
func (s *Shelf) Get(ctx context.Context, agent Agent, id string, view store.View) (Memory, error) {
	b, r, err := s.open(ctx, agent, id, view)
	if err != nil {
		return Memory{}, err
	}
	return s.show(b, agent, r), nil
}

// A History is what has happened to a memory, and to the fact that it is a value of.
type History struct {
	Events []Event `json:"events" nullable:"false" doc:"In the order of writing."`
	// Values are all memories of the same subject and key, and those that it replaced.
	Values []Memory `json:"values" nullable:"false" doc:"In the order observed."`
}

// An Event is one write to a memory.
type Event struct {
	model.Stamp
	Action    string    `json:"action" enum:"remembered,repeated,updated,helpful,unhelpful"`
	Text      string    `json:"text,omitempty"`
	Observed  time.Time `json:"observed,omitzero"`
	Sources   []Source  `json:"sources,omitempty"`
	Withdrawn bool      `json:"withdrawn,omitempty"`
}

// History returns a memory's history.
func (s *Shelf) History(ctx context.Context, agent Agent, id string, view store.View) (*History, error) {
	b, r, err := s.open(ctx, agent, id, view)
	if err != nil {
		return nil, err
	}
	h := &History{}
	for _, a := range r.Assertions {
		h.Events = append(h.Events, Event{Stamp: a.Stamp, Action: "repeated", Observed: a.Observed, Sources: a.Sources, Withdrawn: a.Withdrawn})
	}
	h.Events[0].Action, h.Events[0].Text = "remembered", r.Versions[0].Text
	for _, v := range r.Versions[1:] {
		h.Events = append(h.Events, Event{Stamp: v.Stamp, Action: "updated", Text: v.Text})
	}
	for _, v := range r.Votes {
		h.Events = append(h.Events, Event{Stamp: v.Stamp, Action: map[bool]string{true: "helpful", false: "unhelpful"}[v.Helpful]})
	}
	slices.SortStableFunc(h.Events, func(x, y Event) int { return x.Time.Compare(y.Time) })

	values, err := within(ctx, view, slices.DeleteFunc(slices.Clone(b.all), func(other *record) bool {
		related := other == r || r.slot() != "" && other.slot() == r.slot() || b.own(other).other == r.ID || b.own(r).other == other.ID
		return !related || !agent.sees(b, other)
	}))
	for _, other := range values {
		h.Values = append(h.Values, s.show(b, agent, other))
	}
	slices.SortStableFunc(h.Values, func(x, y Memory) int { return x.Observed.Compare(y.Observed) })
	return h, err
}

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
	// Hidden says that it is held, or not the asker's to see.
	Hidden bool `json:"hidden,omitempty"`
}

// Why walks from a memory to its sources, depth first. What several paths reach is
// followed further once.
func (s *Shelf) Why(ctx context.Context, agent Agent, id string, view store.View) (hops []Hop, _ error) {
	b, start, err := s.open(ctx, agent, id, view)
	if err != nil {
		return nil, err
	}
	var (
		messages store.Selection
		followed = map[model.ID]bool{}
		walk     func(Hop)
	)
	walk = func(hop Hop) {
		r := b.byID[hop.ID]
		if hop.Hidden = r == nil || !agent.sees(b, r) || view != nil && r != start; hop.Hidden {
			hops, messages.IDs = append(hops, hop), append(messages.IDs, hop.ID)
			return
		}
		m := s.show(b, agent, r)
		hop.Writer, hop.Text, hop.Date, hop.Status = m.Writer, m.Text, m.Observed, m.Status
		if hops = append(hops, hop); followed[r.ID] {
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
	byID := model.ByID(found)
	for i := range hops {
		if hop, m := &hops[i], byID[hops[i].ID]; m != nil {
			hop.Hidden, hop.Text, hop.Date, hop.From, hop.MessageID = false, m.Title(), m.Date, m.From, m.MessageID
			if len(m.Sightings) > 0 {
				hop.Writer, hop.Source = m.Sightings[0].Writer, m.Sightings[0].Source
			}
		}
	}
	return hops, err
}
