package search

import (
	"testing"
	"time"
)

func TestWhen(t *testing.T) {
	thursday := time.Date(2026, 3, 12, 15, 0, 0, 0, time.UTC)
	for question, want := range map[string]string{
		"what did Ada say last March?":  "2025-03-01 2025-04-01",
		"the lease in march":            "2026-03-01 2026-04-01",
		"the lease during November":     "2025-11-01 2025-12-01",
		"the lease of May 5th, 2019":    "2019-05-01 2019-06-01",
		"the lease in 2024":             "2024-01-01 2025-01-01",
		"the lease last week":           "2026-03-02 2026-03-09",
		"the lease this month":          "2026-03-01 2026-04-01",
		"the lease last year":           "2025-01-01 2026-01-01",
		"Yesterday's lease":             "2026-03-11 2026-03-12",
		"the budget in Sept 2025":       "2025-09-01 2025-10-01",
		"the budget in Oct":             "2025-10-01 2025-11-01",
		"the budget of 2026-02-05":      "2026-02-05 2026-02-06",
		"the budget before May 2024":    "1970-01-01 2024-05-01",
		"the budget after 2024":         "2025-01-01 2027-03-12",
		"the budget since last week":    "2026-03-02 2027-03-12",
		"USA Today, This Week in Rust":  "0001-01-01 0001-01-01",
		"may we march on port 2024 now": "0001-01-01 0001-01-01",
	} {
		if p, _ := cutPeriod(question, thursday); p.from.UTC().Format(time.DateOnly)+" "+p.to.Format(time.DateOnly) != want {
			t.Errorf("%s: got %v, want %s", question, p, want)
		}
	}
}
