package tasks

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/request"
)

// delays put something off without promising anything.
var delays = request.NewPhrases(`
	will do; on it; working on; looking into; not yet; not * yet; not done|ready|finished
	not had a|the chance|time; not had time; not * * yet
	out of the office; out of office; on vacation|holiday|leave; need more time; need a few|couple|bit|little
	give me a|until|some; bear with me; still waiting; stand by; one moment|sec|second|minute; hold|hang on; running late|behind
	will be late|delayed; is|are delayed; will have to wait`)

// deliveries hand something over, or say that it is done.
var deliveries = request.NewPhrases(`
	attached; enclosed; attaching; here is|are; here it|they is|are; here you go|are; as promised; see below; done
	i|we sent|forwarded|called|spoke|talked|checked|fixed|paid|signed|submitted|uploaded|pushed|merged
	i|we booked|finished|tested|tried|found
	have|has|just|now|been sent|forwarded|called|spoken|talked|checked|fixed|paid|signed|submitted|uploaded
	have|has|just|now|been pushed|merged|booked|finished
	have|has|just|now|been updated|added|shipped|posted|opened|created|raised|released|tested|tried|reviewed|completed|confirmed
	is|are ready|fixed|booked|signed|paid|merged; turns|turned out; it works|worked; that worked`)

// laterAnswers say that the answer is yet to come, whatever else the reply has.
var laterAnswers = request.NewPhrases("will get|come back to|with you; let me get|come back to|with you")

var negations = request.NewPhrases("not; never; yet; when; once; until; if; will")

// A reply is what the sentences of a later message do.
type reply struct {
	hasText    bool
	handsOver  bool
	putsOff    bool
	willAnswer bool
	hasLink    bool
	asksBack   bool
	// statements are the terms of the sentences that neither put off nor ask back.
	statements []string
}

func replyOf(m *model.Message) reply {
	r := reply{handsOver: slices.ContainsFunc(m.Attachments, isFile)}
	for _, s := range sentencesOf(m) {
		r.hasText = true
		words := request.WordsOf(s.Text)
		r.hasLink = r.hasLink || strings.Contains(s.Text, "://")
		switch {
		case words.Has(laterAnswers):
			r.willAnswer = true
			r.putsOff = true
		case slices.Contains(words, "?"):
			r.asksBack = true
		case words.Has(deliveries) && !words.Has(negations):
			r.handsOver = true
			r.statements = append(r.statements, analysis.AllTerms(s.Text, analysis.English)...)
		case words.Promises(), words.Has(delays):
			r.putsOff = true
		default:
			r.statements = append(r.statements, analysis.AllTerms(s.Text, analysis.English)...)
		}
	}
	return r
}

// isFile reports whether an attachment is more than the picture or the card of a signature.
func isFile(a model.Attachment) bool {
	const smallPicture = 30 << 10
	isSignature := strings.Contains(a.Type, "signature") || strings.Contains(a.Type, "vcard")
	return !isSignature && (!strings.HasPrefix(a.Type, "image/") || a.Size > smallPicture)
}

// The sizes of a reply, in terms.
const (
	// smallTalk is the most that a greeting, thanks, an excuse and a name take up.
	smallTalk = 12
	// A reply that is no longer than short is about one thing.
	short = 30
)

// answers reports whether the reply does more than put a request off or ask back.
func (r reply) answers() bool {
	switch {
	case r.handsOver:
		return true
	case r.willAnswer:
		return false
	case r.putsOff, r.asksBack:
		return r.hasLink || len(r.statements) > smallTalk
	}
	return r.hasText
}

// delivers reports whether the reply hands something over, or reports on what a promise was about.
// A long reply has a link or some of the promise's words by chance, so it needs more than that.
func (r reply) delivers(promise string) bool {
	terms := slices.Compact(slices.Sorted(slices.Values(analysis.AllTerms(promise, analysis.English))))
	shared := 0
	for _, term := range terms {
		if slices.Contains(r.statements, term) {
			shared++
		}
	}
	if len(r.statements) > short {
		return r.handsOver && shared > 0
	}
	return r.handsOver || !r.putsOff && (r.hasLink || shared >= 2)
}
