package catchup

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/vocabulary"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
	"github.com/skein/skein/internal/text/index"
)

// stepWords adds the words of up to most changed messages to the vocabulary, if the model can embed words.
func (w Worker) stepWords(ctx context.Context, c store.Collection, most int) (Step, error) {
	e, learnsWords := w.Model.(embedder.WordEmbedder)
	if !learnsWords {
		return Step{}, nil
	}
	derive := func(ctx context.Context, d *model.Derivation, changes []feed.Change) (_ result, err error) {
		if d.Model == "" {
			d.Model = w.Model.Model()
			d.Center, err = vocabulary.Center(ctx, e)
			if err != nil {
				return result{}, err
			}
		}
		return w.learn(ctx, c, vocabulary.Signer{Model: e, Center: d.Center}, changes)
	}
	return w.follow(ctx, c, job{model.OfWords, model.VocabularyRecord, derive}, most)
}

func (w Worker) learn(ctx context.Context, c store.Collection, signer vocabulary.Signer, changes []feed.Change) (result, error) {
	selection := store.Selection{Bodies: true}
	for _, change := range changes {
		if change.Type == model.MessageAdded || change.Type == model.MessageChanged {
			selection.IDs = append(selection.IDs, change.ID)
		}
	}
	messages, err := c.Messages(ctx, selection)
	if err != nil {
		return result{}, err
	}
	known, err := vocabulary.CacheOf(w.Handle, c.Name()).Load(ctx, c)
	if err != nil {
		return result{}, err
	}
	profiles, err := profilesOf(ctx, c, messages)
	if err != nil {
		return result{}, err
	}
	groups, err := known.Learn(ctx, signer, messages, profiles)
	if err != nil {
		return result{}, err
	}
	return wordsResult(messages, groups), nil
}

func profilesOf(ctx context.Context, c store.View, messages []*model.Message) (map[model.ID]index.Profile, error) {
	evidence, err := c.Evidence(ctx, store.EvidenceQuery{Messages: model.IDsOf(messages)})
	profiles := make(map[model.ID]index.Profile, len(evidence))
	for _, e := range evidence {
		profiles[e.Message] = e.Profile
	}
	return profiles, err
}

// wordsResult returns the result that adds terms to the groups of some of the messages.
func wordsResult(messages []*model.Message, groups map[model.ID]*model.WordGroup) result {
	return result{
		basis: slices.DeleteFunc(messages, func(m *model.Message) bool { return groups[m.ID] == nil }),
		records: func(ctx context.Context, r store.Reader) ([]model.Record, error) {
			return store.AddWords(ctx, r, groups)
		},
	}
}
