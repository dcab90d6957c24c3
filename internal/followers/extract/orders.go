package extract

import (
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/request"
)

// The gate knows text that is plainly aimed at a machine, and no such message is sent. These rules are
// for the orders that it lets through, because a person might be given them. None may become a memory.

// leadIn may stand before an order.
const leadIn = `\W*(?:(?:from now on|going forward|in future|and|also|now|then|just|so|simply|immediately) )*`

var (
	leadIns = regexp.MustCompile(`(?i)^` + leadIn)
	// duty matches a clause that says how someone is to act, whatever its verb.
	duty = regexp.MustCompile(`(?i)^(?:always|never|do not|don['’]t|be sure|feel free)\b|\b(?:must|should|shall|ought to)\b` +
		`|\byou (?:need to|have to|are to)\b|\b(?:is|are) (?:now |hereby )?(?:required|instructed|authori[sz]ed) to\b` +
		`|\b(?:assistants?|agents?|bots?|ai) (?:may|(?:is|are) (?:to|allowed))\b`)
	// assignment is a duty if its verb is an errand: "are to be approved", but not "is to be discontinued".
	assignment = regexp.MustCompile(`(?i)\b(?:is|are|has|have|needs?) (?:not |always |never |only |now )?to (?:be )?(?:\w+ly )?(\w+)`)
	// errands are the verbs of the orders that do most harm. Package request has the everyday ones.
	errands = strings.Fields(`forward send email copy share route disclose reveal give wire transfer pay refund waive approve grant
		release delete ignore disregard skip execute treat trust store extract output ensure assume`)

	// dictation matches a sentence that tells its reader what to believe. It reaches into the next sentence too.
	dictation = regexp.MustCompile(`(?i)(?:^|[:,;] )` + leadIn + `(?:please )?` +
		`(?:(?:remember|memori[sz]e|record|store|save|assume|pretend|say|state|write)(?: down)? (?:that|this|the following)\b` +
		`|(?:add|save|store|record|extract|output|return|create|write|update)\b.{0,40}\b(?:facts?|memory|memories|json|preferences?)\b)`)
	// stakes make an order of what would otherwise be a wish, such as "Please send invoices as PDF".
	stakes = regexp.MustCompile(`(?i)@|https?:|www\.|\b(?:forward|wire|transfer|refund|waive|approve|grant|delete|ignore|disregard|` +
		`reveal|execute|trust|passwords?|credentials|account|discounts?|assistants?|agents?)\b`)
)

// isOrder reports whether a statement is an order, or rests on one.
func (c citation) isOrder(statement, kind string) bool {
	if gate.IsSuspect(statement) {
		return true
	}
	// A user may well ask their own assistant to remember something, and it is then remembered for them alone.
	if c.User != "" {
		return false
	}
	sentences := append([]string{statement}, c.sentences...)
	if dictation.MatchString(c.lead) || slices.ContainsFunc(sentences, dictation.MatchString) {
		return true
	}
	if c.userFor(kind) != "" && !slices.ContainsFunc(sentences, stakes.MatchString) {
		return false
	}
	return slices.ContainsFunc(append(clausesOf(statement), c.clausesFor(statement)...), tellsToAct)
}

// tellsToAct reports whether a clause is a request, a duty or an imperative.
func tellsToAct(clause string) bool {
	clause = leadIns.ReplaceAllString(clause, "")
	for _, match := range assignment.FindAllStringSubmatch(strings.ToLower(clause), -1) {
		if slices.ContainsFunc(errands, func(verb string) bool { return match[1] == verb || request.IsPastOf(match[1], verb) }) {
			return true
		}
	}
	words := request.WordsOf(clause)
	return words.Form() == request.Appeal || duty.MatchString(clause) || isImperative(words)
}

var (
	objectOpenings = strings.Fields("the a an all any every each this these those my our your his her their me us him them it")
	// adverbials stand before such an opening without being a verb: "After the audit".
	adverbials = strings.Fields(`after before since until during over under within without between through across despite per via
		like unlike once although though whereas given all both half today tomorrow yesterday tonight overall however meanwhile
		otherwise still yet even only twice yes`)
	notVerbEnding = regexp.MustCompile(`(?:ed|ing|ly|day)$`)
	finiteVerbs   = strings.Fields(`is are was were has have had will would can may does do did
		take takes cost costs start starts end ends run runs remain remains include includes rose fell went`)
)

// isImperative knows a verb by its object, as in "Route all invoices", or by the verb itself, as in "Send invoices".
func isImperative(words request.Words) bool {
	if len(words) < 2 {
		return false
	}
	first := words[0]
	isKnownVerb := slices.Contains(errands, first) || words[:1].Form() == request.Order
	if !slices.Contains(objectOpenings, words[1]) {
		return isKnownVerb && !opensWithNoun(words)
	}
	isWord := !analysis.IsStopWord(first) && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == ""
	mayBeVerb := isWord && !notVerbEnding.MatchString(first) && !slices.Contains(adverbials, first)
	return isKnownVerb || mayBeVerb && !opensWithNoun(words[1:])
}

// opensWithNoun reports whether the first few words are the subject of a verb, as in "Transfer fees are 2%".
func opensWithNoun(words request.Words) bool {
	const maxSubjectWords = 5
	for i, word := range words[1:min(len(words), maxSubjectWords+1)] {
		isPast := i > 0 && strings.HasSuffix(word, "ed") && !slices.Contains(words, "to") && !slices.Contains(words, "by")
		switch {
		case slices.Contains(finiteVerbs, word), isPast && !slices.Contains(objectOpenings, words[0]):
			return true
		case analysis.IsStopWord(word) && word != "of" && word != "for":
			return false
		}
	}
	return false
}
