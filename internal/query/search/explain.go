package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/query/match"
	"github.com/skein/skein/internal/query/syntax"
)

// maxExplained bounds the parts of a query that are tried alone in order to explain an empty answer.
const maxExplained = 8

// describe sets the fields that say how far the answer can be trusted. page is what it shows.
func (a *Answer) describe(ctx context.Context, runs []*run, page []group) (err error) {
	if len(runs) == 0 {
		return nil
	}
	req := runs[0].request
	for _, r := range runs {
		if req.isRanked() && req.Mode != Keyword {
			a.PendingEmbeddings += r.state.Pending
			a.PendingThreads += r.pendingThreads
		}
		if r.modelFault != nil {
			a.WordsOnly = true
			a.ModelFault = r.modelFault
		}
	}
	if len(page) == 0 {
		if req.Cursor == "" {
			a.Explanation, err = explainNothing(ctx, runs)
		}
		return err
	}
	hasGoodMatch := page[0].listedAt != nil || slices.ContainsFunc(runs, (*run).hasGoodMatch)
	a.Weak = !hasGoodMatch || req.from.relaxed || page[0].run.hasGuessed
	a.Explanation = cmp.Or(req.surprise(), page[0].run.corrections())
	if req.isRanked() && runs[0].namesPeriod() {
		return a.checkPeriod(ctx, runs)
	}
	return nil
}

// surprise says how the query was read, if the caller may have meant something else.
func (r *request) surprise() string {
	if r.parsed.Unsearchable != "" {
		return fmt.Sprintf("%q was ignored, since only letters and digits can be searched for", r.parsed.Unsearchable)
	}
	if slices.ContainsFunc(r.parsed.Words, func(word syntax.Node) bool { return word.String() == "NOT" }) {
		return "NOT was read as a word here; to exclude the word after it, put - before that"
	}
	if r.isListing() && len(r.parsed.Words) > 0 {
		return fmt.Sprintf("%q is too common to rank by and was ignored; put it in quotation marks to require it", r.parsed.Question)
	}
	if r.Sort != Relevance || !r.isQuestion() { // Only a longer query may be a pasted text.
		return ""
	}
	for _, part := range r.parsed.Required {
		excluded, _ := part.(syntax.Not)
		if word, isText := excluded.Node.(syntax.Text); isText && !word.Quoted && word.Field == "" {
			return fmt.Sprintf("messages with %s are left out; if you meant to search for it, put it in quotation marks", word)
		}
	}
	return ""
}

// corrections says which words were taken for typos.
func (r *run) corrections() string {
	var said []string
	for _, t := range r.terms {
		if t.corrected != "" {
			said = append(said, fmt.Sprintf("no message has %q, so it was read as %q", t.word, t.corrected))
		}
	}
	if len(said) > 0 {
		said = append(said, "only the right spelling pages through every match")
	}
	return strings.Join(said, "; ")
}

// checkPeriod says so if there is no mail in the period that the question names.
func (a *Answer) checkPeriod(ctx context.Context, runs []*run) error {
	named := runs[0].asked.period
	inPeriod := []syntax.Node{
		syntax.Condition{Operator: "after", Value: named.from.Format(time.RFC3339)},
		syntax.Condition{Operator: "before", Value: named.to.Format(time.RFC3339)},
	}
	found, err := anyMatches(ctx, runs, inPeriod...)
	if err != nil || found {
		return err
	}
	a.Weak = true
	a.Explanation = fmt.Sprintf("there is no message %s, so these results are from other times", named)
	return nil
}

// explainNothing names the part of the query that no message matches, or returns "" if the words alone are to blame.
func explainNothing(ctx context.Context, runs []*run) (string, error) {
	req := runs[0].request
	var dates, others []syntax.Node
	for _, part := range slices.Concat(req.parsed.Identifiers, req.parsed.Required) {
		if condition, _ := part.(syntax.Condition); match.IsDate(condition) {
			dates = append(dates, part)
		} else {
			others = append(others, part)
		}
	}
	if len(dates) > 0 {
		found, err := anyMatches(ctx, runs, dates...)
		if err != nil || !found {
			return fmt.Sprintf("there is no message in the period %s", syntax.All(dates)), err
		}
	}
	if len(others) == 1 && len(req.parsed.Parts()) == 1 {
		return fmt.Sprintf("no message matches %s", others[0]), nil
	}
	for _, part := range others[:min(len(others), maxExplained)] {
		found, err := anyMatches(ctx, runs, part)
		if err != nil || !found {
			return fmt.Sprintf("no message matches %s", part), err
		}
	}
	switch {
	case req.Sort != Relevance && len(req.parsed.Words) > 0:
		return "no message has all of the words; a search by relevance finds those with some of them", nil
	case len(others) > 0:
		return "no message matches all parts of the query at once", nil
	}
	return "", nil
}

// anyMatches reports whether a message in one of the collections matches all the parts.
func anyMatches(ctx context.Context, runs []*run, parts ...syntax.Node) (bool, error) {
	for _, r := range runs {
		matcher, err := match.New(r.collection, parts, r.scope)
		if err != nil {
			return false, err
		}
		found, err := matcher.Any(ctx)
		if err != nil || found {
			return found, err
		}
	}
	return false, nil
}
