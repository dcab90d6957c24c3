package catchup

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/threadvec"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// copyPage is how many records one transaction copies.
const copyPage = 500

// Copy gives a collection the vectors of words and threads that another has, as far as its own
// messages still bear them out. So nothing comes back that it has forgotten or holds.
// It leaves the cursors alone: the next pass finds little or nothing to embed.
func Copy(ctx context.Context, from store.Reader, to store.Collection) error {
	if _, err := adopt(ctx, from, to, model.OfChunks, ""); err != nil {
		return err
	}
	if err := copyKind(ctx, from, to, model.OfWords, model.VocabularyRecord, chooseWords); err != nil {
		return fmt.Errorf("copy the vocabulary: %w", err)
	}
	if err := copyKind(ctx, from, to, model.OfThreads, model.ThreadVectorRecord, chooseThreads); err != nil {
		return fmt.Errorf("copy the vectors of threads: %w", err)
	}
	return nil
}

// A chooser returns what the target is to get of some records, by their keys.
type chooser func(ctx context.Context, to store.View, theirs map[model.ID][]byte) (result, error)

func copyKind(
	ctx context.Context, from store.Reader, to store.Collection, key string, kind model.RecordKind, choose chooser,
) error {
	name, err := adopt(ctx, from, to, key, kind)
	if err != nil || name == "" {
		return err
	}
	for page, err := range store.RecordPages(ctx, from, kind, "", copyPage) {
		if err != nil {
			return err
		}
		theirs, err := differing(ctx, to, page)
		if err != nil {
			return err
		}
		chosen, err := choose(ctx, to, theirs)
		if err != nil {
			return err
		}
		// Either store may have taken another model meanwhile, so this is read after the vectors.
		still, err := hasModel(ctx, from, key, name)
		if err != nil || !still {
			return err
		}
		err = to.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
			still, err := hasModel(ctx, r, key, name)
			if err != nil || !still {
				return nil, err
			}
			return chosen.changeset(ctx, r)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func hasModel(ctx context.Context, r store.Reader, key, name string) (bool, error) {
	d, err := derivation(ctx, r, key)
	return d != nil && d.Model == name, err
}

// adopt gives the target the source's derivation, unless it has a model of its own. It returns the name
// of the model if both then have the same. kind is that of the derivation's records, if it has any.
func adopt(
	ctx context.Context, from store.Reader, to store.Collection, key string, kind model.RecordKind,
) (name string, _ error) {
	theirs, err := derivation(ctx, from, key)
	if err != nil || theirs == nil || theirs.Model == "" {
		return "", err
	}
	theirState, err := from.State(ctx)
	if err != nil {
		return "", err
	}
	err = to.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		name = ""
		state, err := r.State(ctx)
		if err != nil || state.Embedding != theirState.Embedding {
			return nil, err
		}
		ours, err := store.Get[model.Derivation](ctx, r, model.DerivationRecord, key)
		if err != nil {
			return nil, err
		}
		if ours.Model == theirs.Model {
			name = ours.Model
		}
		if ours.Model != "" {
			return nil, nil
		}
		var leftovers []model.Record // of a former model
		if kind != "" {
			leftovers, err = store.Deletions(ctx, r, kind, "", 0)
		}
		name = theirs.Model
		theirs.Cursor = ours.Cursor
		return &model.Changeset{Records: append(leftovers, model.JSONRecord(model.DerivationRecord, key, theirs))}, err
	})
	return name, err
}

// differing returns the values of those of some records that the target lacks or has otherwise.
func differing(ctx context.Context, to store.Reader, page []model.Record) (map[model.ID][]byte, error) {
	query := store.RecordQuery{Kind: page[0].Kind}
	for _, record := range page {
		query.Keys = append(query.Keys, record.Key)
	}
	stored, err := to.Records(ctx, query)
	if err != nil {
		return nil, err
	}
	ours := map[string]string{}
	for _, record := range stored {
		ours[record.Key] = string(record.Value)
	}
	values := map[model.ID][]byte{}
	for _, record := range page {
		id, err := uuid.Parse(record.Key)
		if err != nil {
			return nil, err
		}
		if ours[record.Key] != string(record.Value) {
			values[id] = record.Value
		}
	}
	return values, nil
}

func chooseThreads(ctx context.Context, to store.View, theirs map[model.ID][]byte) (result, error) {
	drafts, basis, err := threadvec.Drafts(ctx, to, slices.Collect(maps.Keys(theirs)))
	if err != nil {
		return result{}, err
	}
	var records []model.Record
	for _, d := range drafts {
		var v model.ThreadVector
		if err := json.Unmarshal(theirs[d.Thread], &v); err != nil {
			return result{}, err
		}
		if d.Matches(&v) {
			records = append(records, model.Record{Kind: model.ThreadVectorRecord, Key: d.Thread.String(), Value: theirs[d.Thread]})
		}
	}
	return recordsResult(basis, records), nil
}

func chooseWords(ctx context.Context, to store.View, theirs map[model.ID][]byte) (result, error) {
	holders, err := to.Messages(ctx, store.Selection{IDs: slices.Collect(maps.Keys(theirs)), Bodies: true})
	if err != nil {
		return result{}, err
	}
	profiles, err := profilesOf(ctx, to, holders)
	if err != nil {
		return result{}, err
	}
	groups := map[model.ID]*model.WordGroup{}
	for id, profile := range profiles {
		var offered model.WordGroup
		if err := json.Unmarshal(theirs[id], &offered); err != nil {
			return result{}, err
		}
		groups[id] = &model.WordGroup{}
		for i, term := range offered.Terms {
			if profile.Use(index.KeyOf(term)) != 0 {
				groups[id].Add(term, offered.SignsOf(i))
			}
		}
	}
	return wordsResult(holders, groups), nil
}
