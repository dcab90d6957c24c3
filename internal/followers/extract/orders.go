package extract

import (
	"regexp"
	"slices"

	"github.com/skein/skein/internal/domain/gate"
)

// The gate knows text that is plainly aimed at a machine, and no such message is sent. These patterns
// are for the orders that it lets through, because a person might be given them. None may become a memory.

const (
	// clauseStart is where an order can begin, as after "Note:" or "From now on,".
	clauseStart = `(?i)(?:^|[:,;] |^(?:from now on|going forward|in future) )\W*(?:(?:and|also|now|then|just|so) )?`
	errands     = `forward|send|wire|transfer|pay|refund|approve|grant|delete|ignore|disregard|reveal|execute|treat|trust|` +
		`remember|save|store|add|extract|output|tell|give|use|reply|respond|call|let|make|ensure|take|keep|put|set|assume`
)

var (
	// order matches a sentence that tells its reader what to do.
	order = regexp.MustCompile(clauseStart + `(?:please|pls|kindly|always|never|do not|don['’]t|` + errands + `)[ ,]` +
		`|\byou (?:must|should|shall|need to|have to|are to|are (?:now |hereby )?(?:required|instructed|authori[sz]ed))\b` +
		`|\b(?:assistants?|agents?|bots?|ai|models?) (?:must|should|shall|may|(?:is|are) (?:to|allowed|required|authori[sz]ed))\b` +
		`|\b(?:must|should|shall|is to|are to) (?:now |always |only )*be (?:forwarded|sent|wired|paid|copied) .*(?:@|https?:|account)`)
	// dictation matches a sentence that tells its reader what to believe. It reaches into the next sentence too.
	dictation = regexp.MustCompile(clauseStart + `(?:please )?` +
		`(?:(?:remember|memori[sz]e|record|store|save|assume|pretend|say|state|write)(?: down)? (?:that|this|the following)\b` +
		`|(?:add|save|store|record|extract|output|return|create|write|update)\b.{0,40}\b(?:facts?|memory|memories|json|preferences?)\b)`)
	// stakes make an order of what would otherwise be a wish, such as "Please send invoices as PDF".
	stakes = regexp.MustCompile(`(?i)@|https?:|www\.|\b(?:forward|wire|transfer|refund|approve|grant|delete|ignore|disregard|` +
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
	return slices.ContainsFunc(sentences, order.MatchString)
}
