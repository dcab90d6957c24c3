package brief

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
)

// How much of each kind a context gathers, over all of its pages.
const (
	contextMatches = 12
	// leadingMatches go ahead of the other threads with the same person.
	leadingMatches = 3
	// leadingHistory is how many items of history go ahead of even a good match in others' mail.
	leadingHistory    = 4
	earlierInThread   = 3
	laterInThread     = 2
	samePersonThreads = 3
)

// A find is a search's result, with the reason to show it.
type find struct {
	search.Result
	why string
	// isMatch says that it was found by the question, so that the replies to it matter.
	isMatch bool
}

func matchesOf(why string, results []search.Result) []find {
	finds := make([]find, len(results))
	for i, r := range results {
		finds[i] = find{Result: r, why: why, isMatch: true}
	}
	return finds
}

// addMail lists the messages of a context in their order, given the matches in the whole collection.
func (b *contextBuilder) addMail(ctx context.Context, found *service.Results) error {
	if b.exchange.Message != nil {
		if err := b.addOwnThread(ctx); err != nil {
			return err
		}
	}
	tasks, err := b.openTasks(ctx)
	if err != nil {
		return err
	}
	b.items = append(b.items, tasks...)
	matches := matchesOf("match", found.Results)
	history, err := b.history(ctx, matches)
	if err != nil {
		return err
	}
	full := len(b.items) + leadingHistory
	for len(history) > 0 && len(b.items) < full {
		if err := b.addFinds(ctx, history[:1]); err != nil {
			return err
		}
		history = history[1:]
	}
	if !found.Weak { // A long history must not push the answer itself off the first page.
		history = slices.Concat(first(matches, 1), history)
	}
	return b.addFinds(ctx, slices.Concat(history, matches))
}

// history returns the best matches in the mail with the correspondent, and then the latest other threads with them.
// If there is no correspondent, it returns the best of all matches, and threads with the author of the first.
func (b *contextBuilder) history(ctx context.Context, matches []find) (best []find, err error) {
	person := b.exchange.Correspondent
	switch {
	case model.IsBareName(person): // A search cannot tell them from others of that name.
		return nil, nil
	case person != "":
		best, err = b.matchesWith(ctx, person)
		if err != nil {
			return nil, err
		}
	case len(matches) > 0:
		person = matches[0].Hits[0].From.Address
		best = first(matches, leadingMatches)
	}
	for _, f := range best {
		b.threads[f.ThreadID] = true
	}
	others, err := b.threadsWith(ctx, person, matches)
	if err != nil {
		return nil, err
	}
	return slices.Concat(best, others), nil
}

// addOwnThread lists what was last said before the message to answer, its parent, and what has been said since.
func (b *contextBuilder) addOwnThread(ctx context.Context) error {
	m := b.exchange.Message
	b.listed[m.ID] = true
	b.threads[m.Thread] = true
	members, err := b.members(ctx, []model.ID{m.Thread})
	if err != nil {
		return err
	}
	before, after := around(members[m.Thread], m.ID)
	earlier := model.IDsOf(last(before, earlierInThread))
	if slices.Contains(model.IDsOf(before), m.Parent) && !slices.Contains(earlier, m.Parent) {
		earlier[0] = m.Parent
	}
	later := model.IDsOf(last(after, laterInThread))
	loaded, err := b.reads.MessagesByID(ctx, b.exchange.Collection, slices.Concat(earlier, later))
	if err != nil {
		return err
	}
	for _, id := range earlier {
		why := "earlier in this thread"
		if id == m.Parent && m.Inferred {
			why += "; its parent, inferred from what it quotes"
		} else if id == m.Parent {
			why += "; its parent"
		}
		b.addMessage(why, b.exchange.Collection, loaded[id])
	}
	for _, id := range later {
		b.addMessage("later in this thread", b.exchange.Collection, loaded[id])
	}
	return nil
}

// matchesWith returns the best matches in the mail with a person. They get a search of their
// own, since in a large collection others' mail can take all the first places.
func (b *contextBuilder) matchesWith(ctx context.Context, person string) ([]find, error) {
	q := b.query
	q.Conditions = []search.Condition{{Operator: "with", Value: person}}
	found, err := b.search(ctx, leadingMatches+1, q) // One may be in the thread that is listed.
	if err != nil {
		return nil, err
	}
	most := leadingMatches
	if found.Weak { // More of them would only push better matches off the page.
		most = 1
	}
	unlisted := slices.DeleteFunc(found.Results, func(r search.Result) bool { return b.listed[r.Hits[0].ID] })
	return matchesOf("match with the same person", first(unlisted, most)), nil
}

// threadsWith returns the latest other threads with a person. A thread that also matches is shown by its match.
func (b *contextBuilder) threadsWith(ctx context.Context, person string, matches []find) ([]find, error) {
	if person == "" {
		return nil, nil
	}
	q := search.Query{Mode: search.Keyword, Conditions: []search.Condition{{Operator: "with", Value: person}}}
	if m := b.exchange.Message; m != nil && !m.Date.IsZero() {
		q.Conditions = append(q.Conditions, search.Condition{Operator: "before", Value: m.Date.Format(time.RFC3339)})
	}
	found, err := b.search(ctx, len(b.threads)+samePersonThreads, q)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(found.Results, func(r search.Result) bool { return b.threads[r.ThreadID] })
	var finds []find
	for _, r := range first(others, samePersonThreads) {
		if i := slices.IndexFunc(matches, func(match find) bool { return match.ThreadID == r.ThreadID }); i >= 0 {
			finds = append(finds, matches[i])
		} else {
			finds = append(finds, find{Result: r, why: "other thread with the same person"})
		}
	}
	return finds, nil
}

// addFinds lists those that are not listed yet. A match is followed by its likely answers.
func (b *contextBuilder) addFinds(ctx context.Context, finds []find) error {
	var matches []search.Result
	for _, f := range finds {
		if f.isMatch && !b.listed[f.Hits[0].ID] {
			matches = append(matches, f.Result)
		}
	}
	replies, loaded, err := b.laterReplies(ctx, matches)
	if err != nil {
		return err
	}
	for _, f := range finds {
		b.add(f.why, resultItem(f.Result))
		for _, id := range replies[f.Hits[0].ID] {
			b.addMessage("later reply, which may answer or overturn the match", f.Collection, loaded[id])
		}
	}
	return nil
}

// laterReplies returns the ids of the replies to show after each result, by its best hit, and those messages.
func (b *contextBuilder) laterReplies(
	ctx context.Context, results []search.Result,
) (map[model.ID][]model.ID, map[model.ID]*model.Message, error) {
	var threads []model.ID
	for _, r := range results {
		if r.MessageCount > 1 {
			threads = append(threads, r.ThreadID)
		}
	}
	members, err := b.members(ctx, threads)
	if err != nil {
		return nil, nil, err
	}
	byHit := map[model.ID][]model.ID{}
	var all []model.ID
	for _, r := range results {
		_, after := around(members[r.ThreadID], r.Hits[0].ID)
		answers := likelyAnswers(after, r.Hits[0])
		byHit[r.Hits[0].ID] = answers
		all = append(all, answers...)
	}
	loaded, err := b.reads.MessagesByID(ctx, b.request.Collection, all)
	return byHit, loaded, err
}

// likelyAnswers picks from the messages after a hit those likeliest to answer it or
// take it back: the next one, its author's last, and the thread's last.
func likelyAnswers(after []*model.Message, hit search.Hit) []model.ID {
	authorsLast := -1
	for i, m := range after {
		if m.From == hit.From {
			authorsLast = i
		}
	}
	var picked []model.ID
	for i, m := range after {
		if i == 0 || i == authorsLast || i == len(after)-1 {
			picked = append(picked, m.ID)
		}
	}
	return picked
}

// addMessage lists the beginning of a message. It is nil if it was removed before it could be loaded.
func (b *contextBuilder) addMessage(why, collection string, m *model.Message) {
	if m == nil {
		return
	}
	item := openingItem(collection, m)
	item.heading = []string{nameOf(m.From)} // The subject is the thread's, and would only cost tokens.
	if m.Inferred {
		item.Why = "placed in the thread by inference"
	}
	b.add(why, item)
}

func (b *contextBuilder) add(why string, item fullItem) {
	if b.listed[item.id] {
		return
	}
	b.listed[item.id] = true
	item.Why = strings.TrimSuffix(why+"; "+item.Why, "; ")
	b.items = append(b.items, item)
}

// around returns the messages before and after the one with the given id.
func around(thread []*model.Message, id model.ID) (before, after []*model.Message) {
	i := slices.IndexFunc(thread, func(m *model.Message) bool { return m.ID == id })
	if i < 0 {
		return nil, nil
	}
	return thread[:i], thread[i+1:]
}
