package check

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// derivedPage is how many records are verified at once.
const derivedPage = 500

// verifyDerived describes each thread's vector with a source that is not in that thread, and each
// part of the vocabulary with a term that its message does not have.
func verifyDerived(ctx context.Context, c store.Collection) ([]string, error) {
	ofThreads, err := verify(ctx, c, model.ThreadVectorRecord,
		func(_ model.ID, v *model.ThreadVector) []model.ID { return v.Sources },
		func(thread model.ID, _ *model.ThreadVector, source store.Evidence) bool {
			return source.Thread == thread
		})
	if err != nil {
		return nil, err
	}
	ofWords, err := verify(ctx, c, model.VocabularyRecord,
		func(holder model.ID, _ *model.WordGroup) []model.ID { return []model.ID{holder} },
		func(_ model.ID, group *model.WordGroup, holder store.Evidence) bool {
			return !slices.ContainsFunc(group.Terms, func(term string) bool {
				return index.Profile(holder.Profile).Use(index.KeyOf(term)) == 0
			})
		})
	return append(ofThreads, ofWords...), err
}

// verify describes each record of a kind that one of its source messages does not bear out. An absent source is zero.
func verify[T any](
	ctx context.Context, c store.Collection, kind model.RecordKind,
	sourcesOf func(key model.ID, value *T) []model.ID, bearsOut func(key model.ID, value *T, source store.Evidence) bool,
) (faults []string, _ error) {
	for page, err := range store.RecordPages(ctx, c, kind, "", derivedPage) {
		if err != nil {
			return nil, err
		}
		values := map[model.ID]*T{}
		var query store.EvidenceQuery
		for _, record := range page {
			value := new(T)
			key, err := uuid.Parse(record.Key)
			if err := cmp.Or(err, json.Unmarshal(record.Value, value)); err != nil {
				return nil, fmt.Errorf("read the %s record %s: %w", kind, record.Key, err)
			}
			values[key] = value
			query.Messages = append(query.Messages, sourcesOf(key, value)...)
		}
		found, err := c.Evidence(ctx, query)
		if err != nil {
			return nil, err
		}
		evidence := map[model.ID]store.Evidence{}
		for _, e := range found {
			evidence[e.Message] = e
		}
		for key, value := range values {
			for _, source := range sourcesOf(key, value) {
				if !bearsOut(key, value, evidence[source]) {
					faults = append(faults, fmt.Sprintf("%s record %s: the message %s no longer bears it out", kind, key, source))
				}
			}
		}
	}
	return faults, nil
}
