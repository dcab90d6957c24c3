package search

import (
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/messagejson"
)

const (
	hitsPerThread = 3
	// closeToBest is the share of a thread's best score that a further hit needs in order to be shown.
	closeToBest = 0.9
)

// An Answer is the result of a search.
type Answer struct {
	Results []Result `json:"results"`
	// NextCursor leads to the next page, if there is one. StartCursor leads to this page again.
	NextCursor  string `json:"next_cursor,omitempty"`
	StartCursor string `json:"-"`
	// Explanation says why there is no result, or why the results are not what was asked for.
	Explanation string `json:"-"`
	// Weak says that nothing matches well, so that the collection may hold no answer.
	Weak bool `json:"weak,omitempty"`
	// PendingEmbeddings counts the chunks that have no vector yet, and so can be found only by their words.
	PendingEmbeddings int `json:"pending_embeddings,omitempty"`
	// PendingThreads counts those of the threads in question that were ranked without their own vector.
	PendingThreads int `json:"pending_threads,omitempty"`
	// WordsOnly says that the embedding model failed, so that nothing was found by meaning.
	WordsOnly bool `json:"words_only,omitempty"`
	// ModelFault is that failure. It may name the server, so only the operator may see it.
	ModelFault error `json:"-"`
}

// A Result is a thread with its best hits, best first.
type Result struct {
	Collection string   `json:"collection"`
	ThreadID   model.ID `json:"thread_id"`
	Subject    string   `json:"subject"`
	// Score compares the results of one answer, and means nothing beyond it. It is 0 in the list by date.
	Score        float64 `json:"score"`
	MessageCount int     `json:"message_count"`
	Hits         []Hit   `json:"hits"`
	// Cursor leads to the results after this one.
	Cursor string `json:"-"`
}

// A Hit is a message with the passage that matched.
type Hit struct {
	ID        model.ID `json:"id"`
	MessageID string   `json:"message_id"`
	Kind      string   `json:"kind"`
	// Service is the chat's provider, such as "slack", if the connector names one.
	Service string `json:"service,omitempty"`
	// Sources are the names of the sources that have the message.
	Sources      []string      `json:"sources,omitempty"`
	Conversation string        `json:"conversation,omitempty"`
	From         model.Address `json:"from,omitzero"`
	Date         time.Time     `json:"date,omitzero"`
	Passage      string        `json:"passage"`
	Place        Place         `json:"-"`
	Matched      Basis         `json:"matched" enum:"words,some words,nearby words,meaning,date,filters"`
	// Quoted says that the passage is not from the message's own text.
	Quoted bool `json:"quoted,omitempty"`
	// Attachment names the file that the passage is from.
	Attachment string `json:"attachment,omitempty"`
	// Before and After are the lines around a line of chat, oldest first.
	Before []Line `json:"before,omitempty"`
	After  []Line `json:"after,omitempty"`
	// Correction is a later message of the thread that seems to correct this one.
	Correction  *Line                    `json:"correction,omitempty"`
	ProviderIDs []messagejson.ProviderID `json:"provider_ids,omitempty"`
	// Flags and Notes are the message's.
	Flags []string `json:"flags,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// A Basis says why a message is a hit.
type Basis string

// The bases of a hit.
const (
	// AllWords and SomeWords say how much of the question the message has.
	AllWords  Basis = "words"
	SomeWords Basis = "some words"
	// NearbyWords means that the lines of chat around it have some.
	NearbyWords Basis = "nearby words"
	// MeaningAlone means that it has none of the words.
	MeaningAlone Basis = "meaning"
	// DateAlone means that it has none of the words, and is from the month or year that one names.
	DateAlone Basis = "date"
	// FiltersAlone means that the query has no words.
	FiltersAlone Basis = "filters"
)

// A Line is the beginning of a message.
type Line struct {
	ID    model.ID      `json:"id"`
	From  model.Address `json:"from,omitzero"`
	Text  string        `json:"text"`
	Flags []string      `json:"flags,omitempty"`
	Notes []string      `json:"notes,omitempty"`
}

func lineOf(m *model.Message, bytes int) Line {
	return Line{ID: m.ID, From: m.From, Text: excerpt(m.OwnText, 0, bytes), Flags: m.Flags, Notes: m.Notes}
}

// Origin says in a few words where the passage is from, as in "lease.pdf, attached to email from work".
func (h Hit) Origin() string {
	origin := strings.TrimSpace(h.Service + " " + h.Kind)
	if len(h.Sources) > 0 {
		origin += " from " + strings.Join(h.Sources, " and ")
	}
	if h.Attachment != "" {
		return h.Attachment + ", attached to " + origin
	}
	return origin
}

// Shown returns the ids of the messages of which the hit shows something.
func (h Hit) Shown() []model.ID {
	ids := []model.ID{h.ID}
	for _, line := range slices.Concat(h.Before, h.After) {
		ids = append(ids, line.ID)
	}
	if h.Correction != nil {
		ids = append(ids, h.Correction.ID)
	}
	return ids
}
