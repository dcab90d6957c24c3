package entities

import (
	"regexp"
	"strings"

	"github.com/skein/skein/internal/base/model"
)

// A key is a reference that has its project in its name, as "OPS-142" has. Part numbers look the same, so a key that
// follows no cue is judged by its grammar: people write "the UBX-160" and "two UBX-160 boards", but "any news on OPS-142?".

var keyShape = regexp.MustCompile(`^[A-Z]{2,10}(?:\d\d)?(?:-[A-Z]{2,5})?(?:-\d{1,8}){1,3}$`)

// keyName drops the "-000" with which a docket's number says that it is the main one.
func keyName(key string) string {
	if strings.Count(key, "-") > 1 {
		return strings.TrimSuffix(key, "-000")
	}
	return key
}

// standards begin the names of standards, encodings, zones, periods and the like.
var standards = setOf(`AES ANSI ASCII ASTM BS CAT CEST CET COVID CP CRC CST CY DIN DVB ECMA EN EST EUC FAX FIPS FY GB GMT GPL GPT
	HTTP IBM IEC IEEE IP ISBN ISO ISSN ITU KOI LATIN LGPL MD MIL NIST PCI PEP PHONE PKCS PST QAM RFC RJ RS RSA SARS SHA SOC TEL
	TLS TOP UCS USB USD EUR GBP UTC UTF WIN WINDOWS JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC`)

func isStandard(number string) bool {
	return standards[strings.ToUpper(number[:max(strings.IndexAny(number, "-0123456789"), 0)])]
}

var (
	// beforeKey are the words after which a key stands as a name does.
	beforeKey = setOf(`about on re see regarding for in under at per by is did has fixes fixed fix closes closed close resolves
		resolved reopened blocks blocked merged review tracked filed opened created raised jira issue epic story task`)
	// surelyBeforeKey are those of them that speak of work and not of things.
	surelyBeforeKey = setOf(`fixes closes closed resolves resolved reopened tracked filed raised jira epic story task`)
	afterKey        = setOf(`ticket issue bug docket proceeding story epic task`)
	// afterName may follow a name. A part's number is more often followed by a noun.
	afterName = setOf(`is was has and or but by before after for to in on as if when so yet now today tomorrow yesterday
		still done fixed closed ready please this that which we i you`)
	// beforePart are the words after which the same shape is a thing.
	beforePart = setOf(`a an the my our your their this that these those one two three four both each another same new with using
		use have model part sku type series flight`)
	// advisory matches the ids of security advisories, which are sure wherever they stand.
	advisory = regexp.MustCompile(`^(?:CVE|CAN|RHSA|DSA|USN|GLSA|MDKSA)-\d{3,4}-\d+$|^MS\d\d-\d{3}$`)
)

// readKeys adds the keys that follow no cue. A doubtful one is left out if the passage also has its prefix
// in a part's number, or alone as the name of a product.
func (r *referenceReader) readKeys() {
	var likely []token
	var capitalised []string
	parts := map[string]bool{}
	for i, t := range r.tokens {
		if !t.hasDigit && 'A' <= t.text[0] && t.text[0] <= 'Z' {
			capitalised = append(capitalised, t.text)
		}
		if !t.hasDigit || t.text[0] < 'A' || t.text[0] > 'Z' || !keyShape.MatchString(t.text) {
			continue
		}
		if c, _ := gluedCue(t.text); c != nil || isStandard(t.text) || r.isInAddress(t) {
			continue
		}
		switch {
		case r.isSurelyKey(i):
			r.add(keyName(t.text), t, t)
		case r.isPart(i):
			parts[prefixOf(t.text)] = true
		case r.isLikelyKey(i):
			likely = append(likely, t)
		}
	}
	if len(likely) == 0 {
		return
	}
	for _, word := range capitalised {
		name, _, _ := strings.Cut(word, "-")
		parts[name] = true
	}
	for _, t := range likely {
		if !parts[prefixOf(t.text)] {
			r.add(keyName(t.text), t, t)
		}
	}
}

func prefixOf(key string) string { return key[:strings.IndexByte(key, '-')] }

func (r *referenceReader) isSurelyKey(i int) bool {
	t := r.tokens[i]
	next := r.at(i + 1)
	isTag := r.place == subject && strings.HasSuffix(t.gap, "[") && strings.HasPrefix(r.after(t), "]")
	isJiraTag := r.place == subject && strings.HasSuffix(t.gap, "] (")
	isAnnounced := t.isSpaced() && surelyBeforeKey[r.at(i-1).lower()] || next.isSpaced() && afterKey[next.lower()]
	// A year in the prefix, as in "RP01-484", marks a register of cases.
	prefix := prefixOf(t.text)
	isFiled := len(prefix) == 4 && countDigits(prefix) == 2 && !r.isPart(i)
	return isTag || isJiraTag || isAnnounced || isFiled || advisory.MatchString(t.text)
}

// isPart reports whether an article, a count or a maker's name stands before a token.
func (r *referenceReader) isPart(i int) bool {
	before := r.at(i - 1)
	if !r.tokens[i].isSpaced() || before.text == "" {
		return false
	}
	word := before.lower()
	isMaker := before.text != word && before.isSpaced() && !beforeKey[word]
	return beforePart[word] || isMaker || before.hasDigit && !keyShape.MatchString(before.text)
}

func (r *referenceReader) isLikelyKey(i int) bool {
	t := r.tokens[i]
	if countDigits(t.text) < 2 || hasDigit(prefixOf(t.text)) || r.place == fileText || r.isBulk && r.place != subject {
		return false
	}
	if r.kind == model.Chat {
		return true
	}
	opensSubject := r.place == subject && (i == 0 || strings.ContainsAny(t.gap, ":]")) && strings.HasPrefix(r.after(t), ":")
	next := r.at(i + 1)
	endsPhrase := next.gap != " " || afterName[next.lower()]
	return opensSubject || t.isSpaced() && beforeKey[r.at(i-1).lower()] && endsPhrase
}
