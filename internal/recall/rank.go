package recall

import (
	"cmp"
	"slices"

	"github.com/skein/skein/internal/index"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// wordShare is how much of a score comes from words, and not from meaning. It
// evens out their ranges: a good match earns about a third of the most that words
// can give, and has a cosine of about two thirds.
const wordShare = 0.7

// A reply such as "Thanks, Ada" matches by its subject and its thread alone, and
// should not be what shows that thread.
const (
	courtesyTerms = 4
	courtesyShare = 0.7
)

// A signal is how well a message matches in one respect, and how well its thread does.
type signal struct{ message, thread float64 }

func (s signal) mean() float64 { return (s.message + s.thread) / 2 }

// A scored is a message with its score, which is at most 1.
type scored struct {
	store.Evidence
	score float64
	// around are the lines next to a line of chat.
	around []model.ID
}

// rank orders the messages that match, best first. A score weighs words and
// meaning, each for the message and for its thread. A question seldom uses the
// words of the one reply that answers it, but the thread as a whole does.
func rank(evidence []store.Evidence, terms []term) []*scored {
	// The store's order must not show, not even in rounding.
	slices.SortFunc(evidence, byDate)
	threads := map[model.ID][]int{}
	for i, e := range evidence {
		threads[e.Thread] = append(threads[e.Thread], i)
	}

	words, meaning := wordSignal(evidence, threads, terms), meaningSignal(evidence, threads)
	for _, members := range threads {
		if evidence[members[0]].Kind == model.Chat {
			lend(evidence, members, terms, words, meaning)
		}
	}

	var ranked []*scored
	for _, members := range threads {
		for at, i := range members {
			e, chat := evidence[i], evidence[i].Kind == model.Chat
			if words[i].message == 0 && !e.Embedded && (!chat || words[i].thread == 0) {
				continue
			}
			s := &scored{Evidence: e, score: wordShare*words[i].mean() + (1-wordShare)*meaning[i].mean()}
			if chat {
				s.around = neighbours(evidence, members, at)
			} else if len(members) > 1 && isCourtesy(e.Profile, terms) {
				s.score *= courtesyShare
			}
			ranked = append(ranked, s)
		}
	}
	slices.SortFunc(ranked, func(a, b *scored) int { return cmp.Or(cmp.Compare(b.score, a.score), byDate(a.Evidence, b.Evidence)) })
	return ranked
}

func byDate(a, b store.Evidence) int {
	return cmp.Or(a.Date.Compare(b.Date), model.CompareIDs(a.Message, b.Message))
}

// isCourtesy reports whether a message has next to no words of its own, and none of
// the question's.
func isCourtesy(profile index.Profile, terms []term) bool {
	return profile.Length()+profile.FileLength() <= courtesyTerms && !slices.ContainsFunc(terms, func(t term) bool {
		use := profile.Use(t.key)
		return use.Own() > 0 && !use.Has(index.InSender)
	})
}

// meaningSignal returns each message's cosine, and its thread's: that of the
// opening, which states the matter, together with the mean of all.
func meaningSignal(evidence []store.Evidence, threads map[model.ID][]int) []signal {
	cosines := func(members []int) (known []float64) {
		for _, i := range members {
			if evidence[i].Embedded {
				known = append(known, evidence[i].Cosine)
			}
		}
		return known
	}
	var all []float64
	for _, e := range evidence {
		if e.Embedded {
			all = append(all, e.Cosine)
		}
	}
	signals := make([]signal, len(evidence))
	if len(all) == 0 {
		return signals
	}
	typical := mean(all)
	for _, members := range threads {
		// What still waits for its vector is taken to be like the rest.
		known := cosines(members)
		if len(known) == 0 {
			known = []float64{typical}
		}
		usual := mean(known)
		for _, i := range members {
			signals[i] = signal{usual, (known[0] + usual) / 2}
			if evidence[i].Embedded {
				signals[i].message = evidence[i].Cosine
			}
		}
	}
	return signals
}

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}
