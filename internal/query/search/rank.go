package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// wordShare is how much of a score comes from words, and not from meaning. It
// evens out their ranges: a good match earns about a third of the most that words
// can give, and has a cosine of about two thirds.
const wordShare = 0.7

// threadShare is how much of a mail's score comes from its thread. A question seldom uses
// the words of the one reply that answers it, but the thread as a whole does.
const threadShare = 2.0 / 3

// sizeWorth settles near ties for the longer thread, which has more places for an answer.
const sizeWorth = 0.005

// preference is added for being from the person, and again for being from the time, that
// a question names. It settles near ties, and does not outweigh a better match.
const preference = 0.05

// A reply such as "Thanks, Ada" matches by its subject and its thread alone, and
// should not be what shows that thread. A newsletter mentions everything.
const (
	courtesyTerms = 4
	courtesyShare = 0.7
	bulkShare     = 0.85
)

// A signal is how well a message matches in one respect, and how well its thread does.
type signal struct{ message, thread float64 }

func (s signal) blend(ofThread float64) float64 { return (1-ofThread)*s.message + ofThread*s.thread }

// A scored is a message with its score.
type scored struct {
	store.Evidence
	score float64
	// words is how well it matches in words alone.
	words float64
	// around are the lines next to a line of chat, and correction is a later message that may overturn it.
	around     []model.ID
	correction model.ID
}

// rank orders the messages that match, best first. A score weighs words and meaning,
// each for the message and for its thread. The evidence is in the order of [byDate], so
// that the store's does not show, not even in rounding.
func rank(evidence []store.Evidence, chosen nominees, terms []term, named period) []*scored {
	threads := map[model.ID][]int{}
	for i, e := range evidence {
		threads[e.Thread] = append(threads[e.Thread], i)
	}
	words := wordSignal(evidence, threads, terms)
	meaning := meaningSignal(evidence, threads)

	var groups [][]int
	for _, members := range threads {
		if evidence[members[0]].Kind == model.Chat {
			groups = append(groups, chosen.stretches(evidence, members)...)
		} else {
			groups = append(groups, members)
		}
	}
	var ranked []*scored
	for _, members := range groups {
		chat := evidence[members[0]].Kind == model.Chat
		share := threadShare
		if chat {
			lend(evidence, members, terms, words, meaning)
			share = windowShare
		}
		for at, i := range members {
			e := evidence[i]
			if words[i].message == 0 && !e.Embedded && (!chat || words[i].thread == 0) {
				continue
			}
			s := &scored{Evidence: e, correction: correction(evidence, members[at+1:], chat)}
			s.score = wordShare*words[i].blend(share) + (1-wordShare)*meaning[i].blend(share) + preferred(e, terms, named)
			s.words = words[i].blend(share)
			if !chat {
				s.score += sizeWorth * math.Log(float64(len(members)))
			}
			switch {
			case chat:
				s.around = neighbours(evidence, members, at)
			case len(members) > 1 && isCourtesy(e.Profile, terms):
				s.score *= courtesyShare
			case index.Profile(e.Profile).Is(index.Bulk):
				s.score *= bulkShare
			}
			ranked = append(ranked, s)
		}
	}
	slices.SortFunc(ranked, func(a, b *scored) int { return cmp.Or(cmp.Compare(b.score, a.score), byDate(a.Evidence, b.Evidence)) })
	return ranked
}

// preferred gives half the preference for each of two words that name the sender.
func preferred(e store.Evidence, terms []term, named period) (bonus float64) {
	for _, t := range terms {
		if t.namesSender(e.Profile) {
			bonus = min(bonus+preference/2, preference)
		}
	}
	if named.holds(e.Date) {
		bonus += preference
	}
	return bonus
}

// correction returns the last of the later messages that says it is one, or else that reads
// as one. Talk moves on, so in a chat it must follow closely.
func correction(evidence []store.Evidence, later []int, chat bool) model.ID {
	if chat {
		later = later[:min(len(later), 2*reach)]
	}
	for _, trait := range []index.Trait{index.Corrects, index.Revises} {
		for _, i := range slices.Backward(later) {
			if index.Profile(evidence[i].Profile).Is(trait) {
				return evidence[i].Message
			}
		}
	}
	return model.None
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
