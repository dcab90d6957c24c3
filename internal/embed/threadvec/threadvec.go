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

// searchedMessages is how many of a thread's earliest messages are searched first for its opening.
const searchedMessages = 40

// Drafts returns one for each thread, and the messages that they rest on.
func Drafts(ctx context.Context, c store.View, threads []model.ID) ([]Draft, []*model.Message, error) {
	first, err := firstMessages(ctx, c, threads)
	if err != nil {
		return nil, nil, err
	}
	messages, err := c.Messages(ctx, store.Selection{IDs: first, Bodies: true})
	if err != nil {
		return nil, nil, err
	}
	members := model.ByThread(messages)
	drafts := make([]Draft, len(threads))
	for i, thread := range threads {
		text, sources := index.ThreadText(members[thread])
		drafts[i] = Draft{Thread: thread, Text: text, Sources: sources}
	}
	return drafts, messages, nil
}

// firstMessages returns the opening of each mail thread, and its first replies. A reply that is dated
// before the opening is passed over, so that a false date cannot push another's mail out of the vector.
func firstMessages(ctx context.Context, c store.View, threads []model.ID) (first []model.ID, _ error) {
	earliest, err := c.Evidence(ctx, store.EvidenceQuery{Threads: threads, PerThread: searchedMessages})
	if err != nil {
		return nil, err
	}
	var mails []model.ID
	for _, e := range earliest {
		if e.Kind == model.Email {
			mails = append(mails, e.Message)
		}
	}
	messages, err := c.Messages(ctx, store.Selection{IDs: mails})
	if err != nil {
		return nil, err
	}
	for thread, members := range model.ByThread(messages) {
		if len(members) == searchedMessages && slices.MinFunc(members, model.OpeningFirst).Parent != model.None {
			members, err = allMails(ctx, c, thread) // Backdated replies may have filled the window.
			if err != nil {
				return nil, err
			}
		}
		if len(members) == 0 {
			continue
		}
		opening := slices.Index(members, slices.MinFunc(members, model.OpeningFirst))
		first = append(first, model.IDsOf(members[opening:min(opening+index.ThreadMessages, len(members))])...)
	}
	return first, nil
}

// allMails returns those of a thread by date.
func allMails(ctx context.Context, c store.View, thread model.ID) ([]*model.Message, error) {
	mail := store.Filter{With: []string{index.Facet("kind", model.Email)}}
	messages, err := c.Messages(ctx, store.Selection{Threads: []model.ID{thread}, Filter: mail})
	return model.ByThread(messages)[thread], err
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
		v := model.ThreadVector{Sources: d.Sources, Digest: model.Digest(d.Text), Vector: int8vec.Quantize(values[i])}
		records = append(records, model.JSONRecord(model.ThreadVectorRecord, d.Thread.String(), v))
	}
	return records, nil
}
