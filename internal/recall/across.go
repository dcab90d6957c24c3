package recall

import (
	"cmp"
	"context"
	"slices"
)

// SearchAll searches several collections as one. The question is embedded once.
func SearchAll(ctx context.Context, searchers []*Searcher, q Query) (*Answer, error) {
	all, strong := &Answer{Results: []Result{}}, false
	q.vector = new([]float32)
	for _, s := range searchers {
		answer, err := s.Search(ctx, q)
		if err != nil {
			return nil, err
		}
		all.Results, all.PendingEmbeddings = append(all.Results, answer.Results...), all.PendingEmbeddings+answer.PendingEmbeddings
		strong = strong || len(answer.Results) > 0 && !answer.Weak
	}
	all.Weak = len(all.Results) > 0 && !strong
	if len(searchers) > 1 {
		// A listing by filters alone has no scores, and so goes by date.
		slices.SortStableFunc(all.Results, func(a, b Result) int {
			if a.Score == 0 && b.Score == 0 {
				return b.Hits[0].Date.Compare(a.Hits[0].Date)
			}
			return cmp.Compare(b.Score, a.Score)
		})
	}
	all.Results = all.Results[:min(len(all.Results), q.Limit)]
	return all, nil
}
