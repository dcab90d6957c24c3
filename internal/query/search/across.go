package search

import "context"

// Across searches several collections as one. The question is embedded once.
func Across(ctx context.Context, searchers []*Searcher, q Query) (*Answer, error) {
	all := &Answer{Results: []Result{}}
	strong := false
	q.vector = new([]float32)
	for _, s := range searchers {
		answer, err := s.Search(ctx, q)
		if err != nil {
			return nil, err
		}
		all.Results = merge(all.Results, answer.Results)
		all.PendingEmbeddings += answer.PendingEmbeddings
		if answer.WordsOnly {
			all.WordsOnly = true
			all.ModelFault = answer.ModelFault
		}
		strong = strong || len(answer.Results) > 0 && !answer.Weak
	}
	all.Weak = len(all.Results) > 0 && !strong
	all.Results = all.Results[:min(len(all.Results), q.Limit)]
	return all, nil
}

// merge interleaves two lists of results and keeps the order within each. That order is not by
// score alone. Sorting would undo [diversify] and make the first results depend on the limit, so
// that pages would overlap.
func merge(a, b []Result) []Result {
	merged := make([]Result, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].outranks(a[0]) {
			merged = append(merged, b[0])
			b = b[1:]
		} else {
			merged = append(merged, a[0])
			a = a[1:]
		}
	}
	return append(append(merged, a...), b...)
}

// outranks compares by score. A query of filters alone has no scores, and then the later result wins.
func (r Result) outranks(other Result) bool {
	if r.Score == 0 && other.Score == 0 {
		return r.Hits[0].Date.After(other.Hits[0].Date)
	}
	return r.Score > other.Score
}
