package search

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/query/syntax"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/index"
)

// present turns groups of hits into results. It leaves out a message that was deleted after it was found.
func present(ctx context.Context, runs []*run, groups []group, from position) ([]Result, error) {
	results := make([]Result, len(groups))
	for _, r := range runs {
		if err := r.present(ctx, groups, results); err != nil {
			return nil, err
		}
	}
	for i, g := range groups {
		from = from.past(g)
		results[i].Cursor = from.cursor()
	}
	return slices.DeleteFunc(results, func(r Result) bool { return len(r.Hits) == 0 }), nil
}

// present sets the result of each of the groups that is r's.
func (r *run) present(ctx context.Context, groups []group, results []Result) error {
	var own [][]*scored
	for _, g := range groups {
		if g.run == r {
			own = append(own, g.hits)
		}
	}
	if len(own) == 0 {
		return nil
	}
	if r.terms == nil { // Nothing was ranked, but the passages need them.
		if err := r.weighTerms(ctx); err != nil {
			return err
		}
	}
	messages, threads, err := r.loadShown(ctx, own)
	if err != nil {
		return err
	}
	parallel.Each(ctx, len(groups), func(i int) {
		if groups[i].run != r {
			return
		}
		best := groups[i].hits[0]
		results[i] = Result{
			Collection:   r.collection.Name(),
			ThreadID:     best.Thread,
			Subject:      threads[best.Thread].Subject,
			MessageCount: threads[best.Thread].Count,
			Score:        math.Round(best.score*1000) / 1000,
			Hits:         r.hitsOf(groups[i], messages),
		}
	})
	return ctx.Err()
}

// loadShown reads the messages and the threads that the results show.
func (s *Searcher) loadShown(
	ctx context.Context, groups [][]*scored,
) (messages map[model.ID]*model.Message, threads map[model.ID]model.Thread, _ error) {
	var messageIDs, threadIDs []model.ID
	for _, hits := range groups {
		threadIDs = append(threadIDs, hits[0].Thread)
		messageIDs = append(messageIDs, hits[0].correction)
		for _, hit := range hits {
			messageIDs = append(messageIDs, hit.Message)
			messageIDs = append(messageIDs, hit.around...)
		}
	}
	var (
		foundMessages []*model.Message
		foundThreads  []model.Thread
		reads         errgroup.Group
	)
	reads.Go(func() (err error) {
		foundMessages, err = s.collection.Messages(ctx, store.Selection{IDs: messageIDs, Bodies: true, Attached: true})
		return err
	})
	reads.Go(func() (err error) {
		foundThreads, err = s.collection.Threads(ctx, model.Distinct(threadIDs))
		return err
	})
	if err := reads.Wait(); err != nil {
		return nil, nil, err
	}
	threads = map[model.ID]model.Thread{}
	for _, t := range foundThreads {
		threads[t.ID] = t
	}
	return model.ByID(foundMessages), threads, nil
}

// hitsOf returns the hits of one result. The first gets its correction, unless a hit already shows that message.
func (r *run) hitsOf(g group, messages map[model.ID]*model.Message) (hits []Hit) {
	f := focus{terms: r.terms, phrases: r.required.Phrases}
	if g.listedAt != nil {
		f.phrases = r.full.Phrases
	}
	f.phrases = f.phrases[:min(len(f.phrases), maxFocusPhrases)]
	for _, s := range g.hits {
		if messages[s.Message] != nil {
			hit := hitOf(s, messages, f)
			hit.Matched = r.basis(messages[s.Message], s, g.listedAt != nil)
			hits = append(hits, hit)
		}
	}
	correction := messages[g.hits[0].correction]
	if correction == nil || len(hits) == 0 {
		return hits
	}
	isShown := slices.ContainsFunc(hits, func(h Hit) bool { return slices.Contains(h.Shown(), correction.ID) })
	if !isShown {
		hits[0].Correction = new(lineOf(correction, passageBytes))
	}
	return hits
}

// basis says why m is a hit. A listed one matches the query fully.
func (r *run) basis(m *model.Message, s *scored, isListed bool) Basis {
	hasIdentifiers := len(r.parsed.Identifiers) > 0 && !r.from.relaxed
	hasRequiredText := hasIdentifiers || slices.ContainsFunc(r.parsed.Required, syntax.AsksForText)
	hasTerms := func(word syntax.Node) bool { return analysis.HasTerms(word.String()) }
	hasLooseWords := r.Literal || slices.ContainsFunc(r.parsed.Words, hasTerms)
	switch {
	case isListed && (r.isListing() || !slices.ContainsFunc(r.parsed.Parts(), syntax.AsksForText)):
		return FiltersAlone
	case isListed, hasRequiredText && !hasLooseWords:
		return AllWords
	case r.corrections() == "" && coverage(s.Profile, r.terms) == 1 && !r.from.relaxed && r.loose.Confirms(m): // It has "read-only" as a phrase.
		return AllWords
	case hasRequiredText, coverage(s.Profile, r.terms) > 0:
		return SomeWords
	case !s.Embedded && slices.ContainsFunc(r.terms, func(t term) bool { return t.use(s.Profile).Has(index.InDate) }):
		return DateAlone
	case s.hasNearbyWords:
		return NearbyWords
	}
	return MeaningAlone
}

func hitOf(s *scored, messages map[model.ID]*model.Message, f focus) Hit {
	m := messages[s.Message]
	hit := Hit{
		ID:           m.ID,
		MessageID:    m.MessageID,
		Kind:         m.Kind,
		Service:      m.Service(),
		Sources:      m.Sources(),
		Conversation: m.Conversation,
		From:         m.From,
		Date:         m.Date,
		ProviderIDs:  messagejson.ProviderIDs(m.Sightings),
		Flags:        m.Flags,
		Notes:        m.Notes,
	}
	hit.Passage, hit.Attachment, hit.Place = filePassage(m, f, s.Evidence)
	if hit.Passage == "" {
		nearest := s.Nearest
		if s.File != "" { // The nearest chunk is in a file, so its offsets mean nothing in the text.
			nearest = model.Span{}
		}
		hit.Passage, hit.Quoted, hit.Place = passage(m, f, nearest)
	}
	for _, id := range s.around {
		near := messages[id]
		switch {
		case near == nil:
		case lookup.CompareByDate(near, m) < 0:
			hit.Before = append(hit.Before, lineOf(near, lineBytes))
		default:
			hit.After = append(hit.After, lineOf(near, lineBytes))
		}
	}
	return hit
}
