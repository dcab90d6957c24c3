package search

import (
	"fmt"
	"testing"
)

func TestTheCacheOfTermCountsIsBounded(t *testing.T) {
	var cache termCounts
	cache.lookUp(nil, 1000)
	for i := range maxCachedTerms + 1 {
		cache.keep(map[string]int{fmt.Sprint("word", i): minCachedCount})
	}
	last := fmt.Sprint("word", maxCachedTerms)
	counts, missing := cache.lookUp([]string{"word0", last}, 1000)
	if counts["word0"] != minCachedCount || len(missing) != 1 || missing[0] != last {
		t.Errorf("cached %v, missing %v", counts, missing)
	}
}
