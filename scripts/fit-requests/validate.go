package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/tasks"
	"github.com/skein/skein/internal/text/quote"
	"github.com/skein/skein/internal/text/request"
)

const folds = 10

// crossValidate prints how well sentences are judged by a model that was fitted without them.
func crossValidate(examples []example) {
	foldOf := assignFolds(examples)
	var alone, direct, requests, all score
	for fold := range folds {
		var training, held []example
		for i, e := range examples {
			if foldOf[i] == fold {
				held = append(held, e)
			} else {
				training = append(training, e)
			}
		}
		m := fit(training)
		for _, e := range held {
			found := tasksInMail(m, e.text)
			alone.add(e, m.Probability(e.words) >= 0.5)
			direct.add(e, m.Asks(e.words, request.Order))
			requests.add(e, slices.ContainsFunc(found, func(t model.Task) bool { return t.Kind == model.Request }))
			all.add(e, len(found) > 0)
		}
	}
	fmt.Printf("%d sentences, %d folds\n", len(examples), folds)
	fmt.Println("The model alone:                 ", alone)
	fmt.Println("As a sentence of a longer mail:  ", direct)
	fmt.Println("As a mail, requests:             ", requests)
	fmt.Println("As a mail, requests and promises:", all)
}

// tasksInMail returns the tasks of a mail that has a text as its body.
func tasksInMail(requests request.Model, text string) []model.Task {
	mail := &model.Message{Kind: model.Email}
	mail.OwnText = quote.Strip(text, quote.Mail{})
	return tasks.FindWith(requests, model.Namespace{}, mail)
}

// assignFolds returns a random fold for each example. Near-duplicates share one, so that none is tested on its twin.
func assignFolds(examples []example) []int {
	sets := make([][]string, len(examples))
	group := make([]int, len(examples))
	for i, e := range examples {
		sets[i] = slices.Compact(slices.Sorted(slices.Values(e.words)))
		group[i] = i
		for j := range i {
			if group[j] != group[i] && areAlike(sets[i], sets[j]) {
				replace(group[:i+1], group[i], group[j])
			}
		}
	}
	shuffled := rand.New(rand.NewPCG(2, 2)).Perm(len(examples))
	foldOf := make([]int, len(examples))
	for i := range foldOf {
		foldOf[i] = shuffled[group[i]] % folds
	}
	return foldOf
}

func replace(values []int, from, to int) {
	for i, v := range values {
		if v == from {
			values[i] = to
		}
	}
}

// areAlike reports whether two sorted sets of words have a Jaccard index of 0.7 or more.
func areAlike(a, b []string) bool {
	const least = 0.7
	if float64(min(len(a), len(b))) < least*float64(max(len(a), len(b))) {
		return false
	}
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] == b[j]:
			shared++
			i++
			j++
		case a[i] < b[j]:
			i++
		default:
			j++
		}
	}
	return float64(shared) >= least*float64(len(a)+len(b)-shared)
}

// A score counts the requests that were found and missed, and the other sentences that were taken for one.
type score struct{ found, missed, wrong float64 }

func (s *score) add(e example, takenForRequest bool) {
	switch {
	case e.isRequest && takenForRequest:
		s.found++
	case e.isRequest:
		s.missed++
	case takenForRequest:
		s.wrong++
	}
}

func (s score) String() string {
	precision := 100 * s.found / (s.found + s.wrong)
	recall := 100 * s.found / (s.found + s.missed)
	return fmt.Sprintf("precision %.1f, recall %.1f, F1 %.1f", precision, recall, 2*precision*recall/(precision+recall))
}
