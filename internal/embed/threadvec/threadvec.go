// Package threadvec gives each mail thread one vector, from the start of its first messages.
//
// The vectors have no index. A search finds its candidates by words and by chunks, and then reads
// the vectors of those threads alone. Package store deletes a vector when one of its messages goes.
package threadvec

import (
	"context"
	"errors"
	"slices"

	"github.com/skein/skein/internal/base/int8vec"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// A Draft is what a thread's vector is to be made of.
type Draft struct {
	Thread model.ID
	// Text is empty if the thread is to have no vector.
	Text    string
	Sources []model.ID
}

// Matches reports whether a stored vector, which may be nil, is the one that d describes.
func (d Draft) Matches(v *model.ThreadVector) bool {
	if v == nil {
		return d.Text == ""
	}
	return v.Digest == model.Digest(d.Text) && slices.Equal(v.Sources, d.Sources)
}

// Drafts returns one for each thread, and the messages that they rest on.
func Drafts(ctx context.Context, c store.View, threads []model.ID) ([]Draft, []*model.Message, error) {
	first, err := c.Evidence(ctx, store.EvidenceQuery{Threads: threads, PerThread: index.ThreadMessages})
	if err != nil {
		return nil, nil, err
	}
	selection := store.Selection{Bodies: true}
	for _, e := range first {
		if e.Kind == model.Email {
			selection.IDs = append(selection.IDs, e.Message)
		}
	}
	messages, err := c.Messages(ctx, selection)
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(messages, model.Chronological)
	members := map[model.ID][]*model.Message{}
	for _, m := range messages {
		members[m.Thread] = append(members[m.Thread], m)
	}
	drafts := make([]Draft, len(threads))
	for i, thread := range threads {
		text, sources := index.ThreadText(members[thread])
		drafts[i] = Draft{Thread: thread, Text: text, Sources: sources}
	}
	return drafts, messages, nil
}

// Load returns the vectors of those threads that have one, by [model.ID.String].
func Load(ctx context.Context, r store.Reader, threads []model.ID) (map[string]*model.ThreadVector, error) {
	return store.GetAll[model.ThreadVector](ctx, r, model.ThreadVectorRecord, model.Keys(threads)...)
}

// Embed returns the record of each draft. It calls open only if one of them has a text.
func Embed(ctx context.Context, open embedder.Opener, drafts []Draft) (records []model.Record, _ error) {
	var wanted []Draft
	var texts []string
	for _, d := range drafts {
		if d.Text == "" {
			records = append(records, model.Record{Kind: model.ThreadVectorRecord, Key: d.Thread.String()})
			continue
		}
		wanted = append(wanted, d)
		texts = append(texts, d.Text)
	}
	if len(texts) == 0 {
		return records, nil
	}
	e, err := open(ctx)
	if err != nil {
		return nil, err
	}
	values, err := e.Embed(ctx, texts)
	if _, someRefused := errors.AsType[*embedder.RefusedError](err); err != nil && !someRefused {
		return nil, err
	}
	for i, d := range wanted {
		v := model.ThreadVector{Sources: d.Sources, Digest: model.Digest(d.Text)}
		v.Bytes, v.Scale = int8vec.Quantize(values[i])
		records = append(records, model.JSONRecord(model.ThreadVectorRecord, d.Thread.String(), v))
	}
	return records, nil
}

// A Question is a vector of the threads' model.
type Question struct {
	bytes []byte
	scale float32
}

// NewQuestion prepares a vector for comparing.
func NewQuestion(values []float32) Question {
	bytes, scale := int8vec.Quantize(values)
	return Question{bytes, scale}
}

// Cosine compares q with a thread's vector. It returns false if the vector is empty or of another length.
func (q Question) Cosine(v *model.ThreadVector) (float64, bool) {
	if len(v.Bytes) == 0 || len(v.Bytes) != len(q.bytes) {
		return 0, false
	}
	return float64(float32(int8vec.Dot(q.bytes, v.Bytes)) * q.scale * v.Scale), true
}
