package search_test

import (
	"slices"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// withFutureMail returns a mailbox whose threads are, from the most recent, latestThreads.
func withFutureMail(t *testing.T, s graphtest.Store) mailbox {
	dated := func(days int, id string, references ...string) connectors.Message {
		m := mail(id, "Hello.", references...)
		m.Subject = id
		m.Date = time.Now().AddDate(0, 0, days)
		return m
	}
	undated := mail("undated", "Hello.")
	undated.Subject = "undated"
	fastClock := dated(0, "fast clock")
	fastClock.Date = fastClock.Date.Add(2 * time.Hour)
	return newMailbox(t, s,
		dated(-9, "old"), dated(700, "a stranger's reply", "old"), dated(-1, "new"), undated, fastClock,
		dated(400, "next year"), dated(800, "in two years"))
}

var latestThreads = []string{"fast clock", "new", "old", "undated", "in two years", "next year"}

func TestFutureMailLeadsNoListOfThreads(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		b := withFutureMail(t, s)
		for _, pageSize := range []int{1, 2, 10} {
			var got []string
			var resume *model.Message
			for range len(latestThreads) + 1 {
				page, err := lookup.Recent(t.Context(), b, resume, pageSize)
				if err != nil {
					t.Fatal(err)
				}
				for _, latest := range page {
					got = append(got, latest.MessageID)
					resume = latest.Message
				}
			}
			if !slices.Equal(got, latestThreads) {
				t.Errorf("in pages of %d, the threads are %q, want %q", pageSize, got, latestThreads)
			}
		}
	})
}

func TestFutureMailLeadsNoSearchWithoutWords(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		var got []string
		for _, result := range withFutureMail(t, s).ask("kind:email", search.Keyword, search.ByThread).Results {
			got = append(got, result.Hits[0].MessageID)
		}
		if !slices.Equal(got, latestThreads) {
			t.Errorf("the threads are %q, want %q", got, latestThreads)
		}
	})
}

func TestFutureMailLeadsNoPersonsThreads(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		census, err := people.LoadList(t.Context(), withFutureMail(t, s))
		if err != nil {
			t.Fatal(err)
		}
		portrait, err := census.Overview(t.Context(), census.People[0])
		if err != nil {
			t.Fatal(err)
		}
		listed, err := census.Threads(t.Context(), census.People[0], 10)
		if err != nil {
			t.Fatal(err)
		}
		for name, threads := range map[string][]people.Thread{"portrait": portrait.Threads, "list": listed} {
			var got []string
			for _, thread := range threads {
				got = append(got, thread.Subject)
			}
			if !slices.Equal(got, latestThreads) {
				t.Errorf("the %s has the threads %q, want %q", name, got, latestThreads)
			}
		}
	})
}

func TestLineWithoutADateHasNoNeighbours(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		var lines []connectors.Message
		for _, text := range []string{"kiln", "glaze", "clay"} {
			line := graphtest.Line(text, 0, text)
			line.Date = time.Time{}
			line.ProviderThread = "undated:#sales"
			lines = append(lines, line)
		}
		hits := newMailbox(t, s, lines...).hits("glaze", search.Keyword)
		if len(hits) != 1 || len(hits[0].Before)+len(hits[0].After) > 0 {
			t.Errorf("hits = %+v, want the one line by itself", hits)
		}
	})
}
