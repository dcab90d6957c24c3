package store

import (
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// AreUnchanged reports whether some messages, which were read with their bodies, are still in their
// threads with the same text, people and files. Whoever derives from them without the lock asks it in the commit.
func AreUnchanged(ctx context.Context, r Reader, read []*model.Message) (bool, error) {
	if len(read) == 0 {
		return true, nil
	}
	found, err := r.Messages(ctx, Selection{IDs: model.IDsOf(read), Bodies: true})
	if err != nil {
		return false, err
	}
	now := model.ByID(found)
	for _, was := range read {
		m := now[was.ID]
		if m == nil || m.Thread != was.Thread || m.Subject != was.Subject || m.Text != was.Text || m.OwnText != was.OwnText {
			return false, nil
		}
		if !slices.Equal(m.Everyone(), was.Everyone()) || !slices.Equal(m.Attachments, was.Attachments) {
			return false, nil
		}
	}
	return true, nil
}

// withdrawDerived returns the records that take a changeset's removed and rewritten text out of the
// thread vectors and the vocabulary. changes are the changeset's. Whoever follows the feed fills the gaps later.
func withdrawDerived(ctx context.Context, r Reader, c *model.Changeset, changes []model.Change) ([]model.Record, error) {
	vectors, err := withdrawThreadVectors(ctx, r, changes)
	if err != nil {
		return nil, err
	}
	words, err := withdrawWords(ctx, r, c)
	if err != nil {
		return nil, err
	}
	records := slices.Concat(vectors, words)
	if bringsVerdicts(c) {
		restart, err := Deletions(ctx, r, model.FindingsRecord, "", 0)
		if err != nil {
			return nil, err
		}
		records = append(records, restart...)
	}
	if c.Embedding != nil {
		for _, key := range model.DerivationKeys {
			records = append(records, model.Record{Kind: model.DerivationRecord, Key: key})
		}
	}
	return records, nil
}

// bringsVerdicts reports whether a changeset has verdicts from an import or a restore. Their keys
// do not lead to their tasks, so all tasks are then found and settled again.
func bringsVerdicts(c *model.Changeset) bool {
	isVerdict := func(r model.Record) bool { return r.Kind == model.VerdictRecord }
	return len(c.TaskStates) == 0 && slices.ContainsFunc(c.Records, isVerdict)
}

// withdrawThreadVectors deletes each vector that has a source which leaves its thread or gets a new text.
func withdrawThreadVectors(ctx context.Context, r Reader, changes []model.Change) (records []model.Record, _ error) {
	lost := map[model.ID]bool{}
	threads := map[string]bool{}
	for _, change := range changes {
		switch {
		case change.FormerThread != model.None:
			threads[change.FormerThread.String()] = true
		case change.NewText:
			threads[change.Thread.String()] = true
		default:
			continue
		}
		lost[change.ID] = true
	}
	vectors, err := GetAll[model.ThreadVector](ctx, r, model.ThreadVectorRecord, slices.Collect(maps.Keys(threads))...)
	if err != nil {
		return nil, err
	}
	for key, vector := range vectors {
		if slices.ContainsFunc(vector.Sources, func(id model.ID) bool { return lost[id] }) {
			records = append(records, model.Record{Kind: model.ThreadVectorRecord, Key: key})
		}
	}
	return records, nil
}

// withdrawWords deletes the word groups of the messages that are dropped or rewritten. Each of their
// terms moves to the group of another message that has it, or is gone if there is none.
func withdrawWords(ctx context.Context, r Reader, c *model.Changeset) (records []model.Record, _ error) {
	leaving := slices.Clone(c.DropMessages)
	for _, w := range c.Writes {
		if !w.New && w.Content != nil {
			leaving = append(leaving, w.ID)
		}
	}
	groups, err := GetAll[model.WordGroup](ctx, r, model.VocabularyRecord, model.Keys(leaving)...)
	if err != nil || len(groups) == 0 {
		return nil, err
	}
	signs := map[string][]byte{}
	for key, group := range groups {
		records = append(records, model.Record{Kind: model.VocabularyRecord, Key: key})
		for i, term := range group.Terms {
			signs[term] = group.SignsOf(i)
		}
	}
	terms := slices.Sorted(maps.Keys(signs))
	holders, err := r.Holders(ctx, terms, leaving)
	if err != nil {
		return nil, err
	}
	moved := map[model.ID]*model.WordGroup{}
	for i, holder := range holders {
		if holder == model.None {
			continue
		}
		if moved[holder] == nil {
			moved[holder] = &model.WordGroup{}
		}
		moved[holder].Add(terms[i], signs[terms[i]])
	}
	added, err := AddWords(ctx, r, moved)
	if err != nil {
		return nil, err
	}
	return append(records, added...), nil
}

// AddWords returns the records that add terms to the word groups of some messages.
func AddWords(ctx context.Context, r Reader, added map[model.ID]*model.WordGroup) (records []model.Record, _ error) {
	stored, err := GetAll[model.WordGroup](ctx, r, model.VocabularyRecord, model.Keys(slices.Collect(maps.Keys(added)))...)
	if err != nil {
		return nil, err
	}
	for id, more := range added {
		group := stored[id.String()]
		if group == nil {
			group = &model.WordGroup{}
		}
		had := len(group.Terms)
		for i, term := range more.Terms {
			if !slices.Contains(group.Terms[:had], term) {
				group.Add(term, more.SignsOf(i))
			}
		}
		if len(group.Terms) > had {
			records = append(records, model.JSONRecord(model.VocabularyRecord, id.String(), group))
		}
	}
	return records, nil
}
