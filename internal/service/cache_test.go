package service

import "testing"

func TestACacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	var c cache[int, string]
	get := func(key int, ifAbsent string) string { return c.get(key, func() string { return ifAbsent }) }
	for key := range cacheSize {
		get(key, "first")
	}
	get(0, "second")
	get(cacheSize, "first")
	if get(0, "second") != "first" || get(1, "second") != "second" || c.values.Len() != cacheSize {
		t.Errorf("the cache holds %d values, or has dropped the wrong one", c.values.Len())
	}
}
