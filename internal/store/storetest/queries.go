package storetest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func testPaging(f *fixture) {
	dates := []time.Time{
		{},
		day(2), day(2).Add(time.Microsecond), day(1).AddDate(-200, 0, 0),
		time.Unix(0, 0).UTC(), day(1).AddDate(7000, 0, 0),
	}
	var writes []model.Write
	for i, key := range numbered(0, 4*len(dates)) {
		w := f.draft(key, "")
		w.Date = dates[i%len(dates)]
		writes = append(writes, w)
	}
	f.add(writes...)
	slices.SortFunc(writes, func(a, b model.Write) int { return cmp.Or(a.Date.Compare(b.Date), model.CompareIDs(a.ID, b.ID)) })
	want := each(writes, func(w model.Write) string { return w.MessageID })

	for _, newestFirst := range []bool{false, true} {
		page := store.Page{NewestFirst: newestFirst, Limit: 5}
		for keys := range slices.Chunk(want, page.Limit) {
			messages := ask(f, f.c.List, page)
			f.holds("page", each(messages, messageID), keys...)
			if f.Failed() {
				return
			}
			page.Resume = messages[len(messages)-1]
		}
		f.holds("the page after the last", f.listed(page))
		slices.Reverse(want)
	}
}

func testFilters(f *fixture) {
	odd := `label:"a'\*合同`
	long := strings.Repeat("x", 200)
	root := f.draft("undated", "one")
	root.Facets = []string{"red"}
	cs := &model.Changeset{Writes: []model.Write{root}, Embedding: &narrow}
	for i, facets := range [][]string{{"red", "big"}, {"big", "Red", odd}, {"red-ish", long}, nil} {
		w := f.reply(numbered(1, 5)[i], "undated", "one")
		w.Date = day(i + 1)
		w.Facets = facets
		cs.Writes = append(cs.Writes, w)
	}
	for i, terms := range []string{"kiln", "kiln glaze", "kilns 合同", "glaze"} {
		content := cs.Writes[i+1].Content
		content.Terms = append(content.Terms, strings.Fields(terms)...)
		content.Pairs = [][]byte{{0x01}, {0x00, 0x81}, {0x81, 0x00, 0x00}, nil}[i]
	}
	wording := func(w store.Wording) store.Filter { return store.Filter{Wording: w} }
	for _, w := range cs.Writes {
		w.Content.People = []model.Participant{f.person(model.Sent, w.MessageID, "")}
		cs.Vectors = append(cs.Vectors, f.vector(w.MessageID, "one", narrow, 0))
	}
	cs.Threads = threadsOf(cs.Writes...)
	f.apply(cs)

	for name, tc := range map[string]struct {
		filter store.Filter
		want   string
	}{
		"zero":           {store.Filter{}, "undated 1 2 3 4"},
		"with":           {store.Filter{With: []string{"red"}}, "undated 1"},
		"with both":      {store.Filter{With: []string{"red", "big"}}, "1"},
		"with twice":     {store.Filter{With: []string{"big", "big"}}, "1 2"},
		"with odd":       {store.Filter{With: []string{odd}}, "2"},
		"with long":      {store.Filter{With: []string{long}}, "3"},
		"with unknown":   {store.Filter{With: []string{"one"}}, ""},
		"without":        {store.Filter{Without: []string{"red", odd, "unknown"}}, "3 4"},
		"any":            {store.Filter{Any: [][]string{{"red", odd, "unknown"}}}, "undated 1 2"},
		"any of each":    {store.Filter{Any: [][]string{{"red", long}, {"big", "red-ish"}}}, "1 3"},
		"any of none":    {store.Filter{Any: [][]string{nil}}, ""},
		"any of many":    {store.Filter{Any: [][]string{append(numbered(0, 1100), long)}}, "3"},
		"after":          {store.Filter{After: day(3)}, "3 4"},
		"before":         {store.Filter{Before: day(3)}, "1 2"},
		"long after":     {store.Filter{After: day(1).AddDate(-500, 0, 0)}, "1 2 3 4"},
		"other zone":     {store.Filter{After: day(3).In(time.FixedZone("", 7200))}, "3 4"},
		"no time":        {store.Filter{After: day(3), Before: day(2)}, ""},
		"term":           {wording(store.Wording{Terms: [][]string{{"kiln"}}}), "1 2"},
		"term's part":    {wording(store.Wording{Terms: [][]string{{"kil", "iln"}}}), ""},
		"terms":          {wording(store.Wording{Terms: [][]string{{"kiln", "合同"}, {"glaze", "kilns"}}}), "2 3"},
		"prefix":         {wording(store.Wording{Terms: [][]string{{"kil*"}}}), "1 2 3"},
		"many terms":     {wording(store.Wording{Terms: [][]string{append(numbered(1, store.MaxWording), "glaze")}}), "2 4"},
		"not terms":      {wording(store.Wording{NotTerms: []string{"kiln", "unknown"}}), "undated 3 4"},
		"term, and not":  {wording(store.Wording{Terms: [][]string{{"glaze"}}, NotTerms: []string{"kiln"}}), "4"},
		"bit":            {wording(store.Wording{PairBits: [][]uint32{{0}}}), "1 3"},
		"high bit":       {wording(store.Wording{PairBits: [][]uint32{{1<<32 - 1}}}), "2"},
		"bits":           {wording(store.Wording{PairBits: [][]uint32{{0, 8}, {7, 15}}}), "2 3"},
		"term and bit":   {wording(store.Wording{Terms: [][]string{{"kiln"}}, PairBits: [][]uint32{{24}}}), "1 2"},
		"term, with":     {store.Filter{With: []string{"red"}, Wording: store.Wording{Terms: [][]string{{"kiln"}}}}, "1"},
		"term, not with": {store.Filter{With: []string{"red"}, Wording: store.Wording{Terms: [][]string{{"glaze"}}}}, ""},
		"all parts": {store.Filter{
			Wording: store.Wording{Terms: [][]string{{"kiln"}}, NotTerms: []string{"kilns"}, PairBits: [][]uint32{{8}}},
			With:    []string{"big"}, Without: []string{"red"},
			Any: [][]string{{"red", "Red"}}, After: day(1), Before: day(4),
		}, "2"},
	} {
		filter := tc.filter
		want := strings.Fields(tc.want)
		f.holds(name+": page", f.listed(store.Page{Filter: filter, Limit: 9}), want...)
		f.holdsSet(name+": selection", f.selected(store.Selection{Threads: []model.ID{root.Thread}, Filter: filter}), want...)
		f.holdsSet(name+": entries", each(f.entries(filter, 0), messageOf), want...)
		hinted := filter
		hinted.HasRareFacet = true
		f.holdsSet(name+": entries with the hint", each(f.entries(hinted, 0), messageOf), want...)
		counts, err := f.c.CountTerms(f.Context(), []string{"one"}, 9, filter)
		f.check(err)
		f.equal(name+": count, tally and people", []int{
			counts[0], f.tally(filter)[0],
			len(ask(f, f.c.People, store.PeopleQuery{Filter: filter})),
		}, slices.Repeat([]int{len(want)}, 3))
		f.holdsSet(name+": terms", f.matched(store.MatchQuery{Terms: []string{"one"}, Filter: filter, Limit: 9}), want...)
		f.holdsSet(name+": vector", f.matched(store.MatchQuery{Vector: direction(narrow, 0), Filter: filter, Limit: 9}), want...)
		f.holdsSet(name+": evidence by message",
			f.evidenced(store.EvidenceQuery{Messages: f.ids("undated", "1", "2", "3", "4"), Filter: filter}), want...)
		f.holdsSet(name+": evidence by thread", f.evidenced(store.EvidenceQuery{
			Threads:   []model.ID{root.Thread},
			PerThread: 2, Filter: filter,
		}), want[:min(2, len(want))]...)
	}

	between := store.Filter{After: day(2), Before: day(4)}
	f.holds("resumed before the filter's dates", f.listed(store.Page{Filter: between, Resume: root.Message, Limit: 9}), "2", "3")
	f.holds("resumed within them",
		f.listed(store.Page{Filter: between, Resume: f.get(f.id("3")), NewestFirst: true, Limit: 9}), "2")
}

func (f *fixture) entries(filter store.Filter, most int) []store.Entry {
	f.Helper()
	entries, err := f.c.Entries(f.Context(), filter, most)
	f.check(err)
	return entries
}

func messageOf(e store.Entry) model.ID { return e.Message }

func testEntries(f *fixture) {
	root := f.draft("undated", "one")
	reply := f.reply("old", "undated", "one")
	reply.Date = day(1).AddDate(-100, 0, 0)
	f.add(root, reply)
	f.equal("entries under a limit", len(f.entries(store.Filter{}, 1)), 1)
	entries := f.entries(store.Filter{}, 0)
	slices.SortFunc(entries, func(a, b store.Entry) int { return a.Date.Compare(b.Date) })
	f.equal("entries", entries, []store.Entry{
		{Match: store.Match{Message: root.ID, Thread: root.Thread}},
		{Match: store.Match{Message: reply.ID, Thread: root.Thread}, Date: reply.Date},
	})
}

func testReindex(f *fixture) {
	w := f.draft("a", "kiln")
	w.Facets = []string{"old"}
	f.add(w)
	words := model.Words{Terms: []string{"glaze"}, Profile: []byte("new"), Pairs: []byte{1}}
	f.apply(&model.Changeset{Reindexed: []model.Reindex{{ID: w.ID, Facets: []string{"new"}, Words: words}}})

	now := store.Filter{With: []string{"new"}, Wording: store.Wording{Terms: [][]string{{"glaze"}}, PairBits: [][]uint32{{0}}}}
	f.holds("by the new index", f.listed(store.Page{Filter: now, Limit: 9}), "a")
	f.holds("by the old term", f.matched(store.MatchQuery{Terms: []string{"kiln"}, Limit: 9}))
	f.equal("profile", ask(f, f.c.Evidence, store.EvidenceQuery{Messages: f.ids("a")})[0].Profile, words.Profile)
	f.equal("text", f.get(w.ID).Body, w.Body)
	f.equal("backlog", f.state().Pending, 1)
}

func testFiltersBeforeLimits(f *fixture) {
	outliers := numbered(0, 10)
	f.addCrowd()
	f.addOutliers(outliers)
	for name, filter := range map[string]store.Filter{
		"with": {With: []string{"outlier"}}, "without": {Without: []string{"crowd"}},
		"any": {Any: [][]string{{"unknown", "outlier"}}}, "after": {After: day(2)},
	} {
		f.holds(name+": page", f.listed(store.Page{Filter: filter, Limit: 5}), outliers[:5]...)
		f.holdsSet(name+": terms", f.matched(store.MatchQuery{Terms: []string{"shared"}, Filter: filter, Limit: 10}), outliers...)
		f.holds(name+": vector", f.matched(store.MatchQuery{Vector: direction(narrow, 0), Filter: filter, Limit: 5}),
			outliers[:5]...)
	}
	f.equal("matches under a wide filter", len(f.matched(store.MatchQuery{
		Vector: direction(narrow, 0),
		Filter: store.Filter{With: []string{"crowd"}}, Limit: 50,
	})), 50)
}

func testCountTerms(f *fixture) {
	f.add(f.draft("a", "one two three three"), f.draft("b", "two three"), f.draft("c", "three"))
	f.equal("counts", f.count(9, "three", "absent", "one", "two", "one"), []int{3, 0, 1, 2, 1})
	f.equal("counts up to 2", f.count(2, "one", "two", "three"), []int{1, 2, 2})
	f.equal("no terms", f.count(9), []int{})
	f.equal("64 terms", f.count(9, append(numbered(0, 63), "two")...), append(make([]int, 63), 2))
}

func testHolders(f *fixture) {
	f.add(f.draft("a", "one two"), f.draft("b", "two"))
	other := f.neighbour()
	other.add(other.draft("a", "three"))
	holders := func(except ...string) []model.ID {
		found, err := f.c.Holders(f.Context(), append([]string{"one", "two", "three"}, numbered(0, 100)...), f.ids(except...))
		f.check(err)
		f.equal("the holders of absent terms", found[3:], make([]model.ID, 100))
		return found[:3]
	}
	f.equal("without b", holders("b"), []model.ID{f.id("a"), f.id("a"), model.None})
	f.equal("without a", holders("a"), []model.ID{model.None, f.id("b"), model.None})
	f.equal("without both", holders("a", "b"), make([]model.ID, 3))
}

func testMatchTerms(f *fixture) {
	writes := []model.Write{
		f.draft("thrice", "pear pear pear pad"), f.draft("once", "pear pad pad pad"),
		f.draft("long", "pear"+strings.Repeat(" pad", 60)),
		f.draft("both", "fig kiwi pad pad"), f.draft("rare", "fig pad pad pad"),
	}
	for _, key := range numbered(0, 6) {
		writes = append(writes, f.draft(key, "kiwi pad pad pad"), f.draft("filler"+key, "pad pad pad pad"))
	}
	f.add(writes...)
	match := func(limit int, terms ...string) []model.ID {
		return f.matched(store.MatchQuery{Terms: terms, Limit: limit})
	}
	f.holds("by repeats and length", match(9, "pear"), "thrice", "once", "long")
	f.holds("by rarity", match(2, "kiwi", "fig"), "both", "rare")
	f.holdsSet("any term", match(99, "kiwi", "fig", "absent"), append(numbered(0, 6), "both", "rare")...)
	f.holds("64 terms", match(1, append(numbered(0, 63), "pear")...), "thrice")
	f.holds("no terms", match(9))
}

func testAwkwardTerms(f *fixture) {
	// No term may be dropped, stemmed, folded, split or read as an operator.
	terms := []string{
		"and", "or", "not", "to", "near", "the", "a", "0", "7", "007", "1e3", "run", "runs",
		"running", "cafe", "café", "cafe\u0301",
		"合", "合同", "同", "서울", "서울에서", "हिन्दी", "ह", "𠮷", "straße", "strasse", "ς", "σ",
		strings.Repeat("x", 39), strings.Repeat("x", 40),
	}
	f.add(each(terms, func(term string) model.Write { return f.draft(term, term) })...)
	for _, term := range terms {
		f.holds("match of "+term, f.matched(store.MatchQuery{Terms: []string{term}, Limit: 9}), term)
	}
	f.holdsSet("match of all", f.matched(store.MatchQuery{Terms: terms, Limit: 99}), terms...)
	f.equal("counts", f.count(9, terms...), slices.Repeat([]int{1}, len(terms)))
}

// evidence returns the evidence of one message.
func (f *fixture) evidence(key string, vector []float32) store.Evidence {
	f.Helper()
	found := ask(f, f.c.Evidence, store.EvidenceQuery{Messages: f.ids(key), Vector: vector})
	if len(found) != 1 {
		f.Fatalf("found evidence of %d messages under %q, want 1", len(found), key)
	}
	return found[0]
}

func testEvidence(f *fixture) {
	root := f.draft("root", "one")
	undated := f.reply("undated", "root", "two")
	late := f.reply("late", "root", "")
	tieA := f.reply("tie a", "root", "")
	tieB := f.reply("tie b", "root", "")
	root.Date = day(1)
	tieA.Date = day(2)
	tieB.Date = day(2)
	late.Date = day(3)
	f.add(late, tieA, tieB, root, undated, f.draft("other", ""), f.draft("unasked", ""))
	firstTie := slices.MinFunc([]model.Write{tieA, tieB}, func(a, b model.Write) int {
		return model.CompareIDs(a.ID, b.ID)
	}).MessageID
	threads := []model.ID{root.Thread, f.thread("other"), f.thread("absent")}

	f.equal("evidence", f.evidence("root", nil), store.Evidence{
		Match: store.Match{Message: root.ID, Thread: root.Thread}, Kind: "email", Date: day(1), Profile: root.Content.Profile,
	})
	f.equal("a missing date", f.evidence("undated", nil).Date, time.Time{})
	f.holdsSet("by thread", f.evidenced(store.EvidenceQuery{Threads: threads, PerThread: 3}),
		"undated", "root", firstTie, "other")
	f.holdsSet("by both", f.evidenced(store.EvidenceQuery{
		Messages: f.ids("late", "root", "absent", "late"),
		Threads:  threads, PerThread: 2,
	}), "undated", "root", "late", "other")
	f.holds("none of each thread", f.evidenced(store.EvidenceQuery{Threads: threads}))
}

func testEvidenceAround(f *fixture) {
	// The lines 2 to 5 have one date, so their ids order them.
	var lines []model.Write
	for i, key := range numbered(0, 8) {
		w := f.draft(key, "")
		w.Kind = "chat"
		w.Thread = f.thread("0")
		w.Date = day([]int{1, 2, 3, 3, 3, 3, 4, 5}[i])
		lines = append(lines, w)
	}
	slices.SortFunc(lines[2:6], func(a, b model.Write) int { return model.CompareIDs(a.ID, b.ID) })
	lines[2].Facets = []string{"hidden"}
	keys := each(lines, func(w model.Write) string { return w.MessageID })
	elsewhere := f.draft("elsewhere", "")
	elsewhere.Kind = "chat"
	elsewhere.Date = day(3)
	f.add(append(lines, elsewhere, f.draft("mail", ""), f.reply("answer", "mail", ""))...)
	around := func(n int, filter store.Filter, named ...string) []model.ID {
		return f.evidenced(store.EvidenceQuery{Messages: f.ids(named...), Around: n, Filter: filter})
	}
	all := store.Filter{}
	shown := store.Filter{Without: []string{"hidden"}}

	f.equal("kind", f.evidence("0", nil).Kind, "chat")
	f.holdsSet("none around", around(0, all, keys[3]), keys[3])
	f.holdsSet("among equal dates", around(1, all, keys[3]), keys[2:5]...)
	f.holdsSet("at both ends", around(2, all, keys[0], keys[7]), slices.Concat(keys[:3], keys[5:])...)
	f.holdsSet("overlapping", around(2, all, keys[3], keys[4]), keys[1:7]...)
	f.holdsSet("more than there are", around(99, all, keys[3]), keys...)
	f.holdsSet("past a line that fails", around(1, shown, keys[3]), keys[1], keys[3], keys[4])
	f.holdsSet("around a line that fails", around(1, shown, keys[2]))
	f.holdsSet("around mail", around(1, all, "mail"), "mail")
	f.holdsSet("around a thread's head",
		f.evidenced(store.EvidenceQuery{Threads: []model.ID{f.thread("0")}, PerThread: 1, Around: 1}), "0")
	f.holdsSet("from another collection", f.neighbour().evidenced(store.EvidenceQuery{Messages: f.ids(keys[3]), Around: 1}))
}
