package sqlite

import (
	"cmp"
	"slices"
)

// A topK keeps the k best of the rows that it is offered. Of equal scores, the later row wins.
type topK struct {
	k       int
	entries []entry
	// cutoff is the worst entry that the latest trim kept, once there were k.
	cutoff *entry
}

type entry struct {
	owner int64
	score float32
}

func bestFirst(a, b entry) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Compare(b.owner, a.owner)
}

// admits reports whether a score may be among the best. A scan asks first, since that is inlined.
func (t *topK) admits(score float32) bool { return t.cutoff == nil || score >= t.cutoff.score }

func (t *topK) offer(owner int64, score float32) {
	if !t.admits(score) {
		return
	}
	t.entries = append(t.entries, entry{owner, score})
	if len(t.entries) > 2*t.k {
		t.trim()
	}
}

func (t *topK) trim() {
	slices.SortFunc(t.entries, bestFirst)
	t.entries = t.entries[:min(len(t.entries), t.k)]
	if len(t.entries) == t.k && t.k > 0 {
		t.cutoff = &t.entries[t.k-1]
	}
}

// owners returns the best rows, best first.
func (t *topK) owners() []int64 {
	t.trim()
	owners := make([]int64, len(t.entries))
	for i, e := range t.entries {
		owners[i] = e.owner
	}
	return owners
}
