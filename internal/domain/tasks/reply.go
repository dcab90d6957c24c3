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
	will do; on it; working on; looking into; not yet; not * yet; not done|ready|finished; not had a|the chance|time; not had time; not * * yet
	get back to you; out of the office; out of office; on vacation|holiday|leave; need more time; need a few|couple|bit|little
	give me a|until|some; bear with me; still waiting; stand by; one moment|sec|second|minute; hold|hang on; running late|behind
	will be late|delayed; is|are delayed; will have to wait`)

// deliveries hand something over, or say that it is done.
var deliveries = request.NewPhrases(`
	attached; enclosed; attaching; here is|are; here it|they is|are; here you go|are; as promised; see below; done; <link>
	i|we sent|forwarded|called|spoke|talked|checked|fixed|paid|signed|submitted|uploaded|pushed|merged|booked|finished|tested|tried|found
	have|has|just|now|been sent|forwarded|called|spoken|talked|checked|fixed|paid|signed|submitted|uploaded|pushed|merged|booked|finished
	have|has|just|now|been updated|added|shipped|posted|opened|created|raised|released|tested|tried|reviewed|completed|confirmed
	is|are ready|fixed|booked|signed|paid|merged; turns|turned out; it works|worked; that worked`)

var negations = request.NewPhrases("not; never; yet; when; once; until; if; will")

// A reply is what the sentences of a later message do.
type reply struct {
	hasText   bool
	handsOver bool
	putsOff   bool
	asksBack  bool
	// statements are the terms of the sentences that do none of those.
	statements []string
}

func replyOf(m *model.Message) reply {
	r := reply{handsOver: slices.ContainsFunc(m.Attachments, isFile)}
	for _, s := range sentencesOf(m) {
		r.hasText = true
		words := request.WordsOf(s.Text)
		switch {
		case slices.Contains(words, "?"):
			r.asksBack = true
		case words.Has(deliveries) && !words.Has(negations):
			r.handsOver = true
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

// smallTalk is the most terms that a greeting, thanks, an excuse and a name take up.
const smallTalk = 12

// answers reports whether the reply does more than put a request off or ask back.
func (r reply) answers() bool {
	if r.putsOff || r.asksBack {
		return r.handsOver || len(r.statements) > smallTalk
	}
	return r.handsOver || r.hasText
}

// delivers reports whether the reply hands something over, or reports on what a promise was about.
func (r reply) delivers(promise string) bool {
	const sharedTerms = 2
	if r.handsOver {
		return true
	}
	terms := slices.Compact(slices.Sorted(slices.Values(analysis.AllTerms(promise, analysis.English))))
	shared := slices.DeleteFunc(terms, func(term string) bool { return !slices.Contains(r.statements, term) })
	return !r.putsOff && len(shared) >= sharedTerms
}
