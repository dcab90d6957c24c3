// Package fingerprint tells a copy of a mail from different mail under the same
// Message-ID, without keeping either's words.
//
// On its way a copy may gain a paragraph at either end, such as a gateway's banner
// or a list's footer, and a partial one stops short. Nothing else changes. In
// doubt two mails are different, since a duplicate costs less than a loss.
package fingerprint

import (
	"encoding/binary"
	"hash/crc32"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

const (
	// version is a fingerprint's first byte. A new version must go on comparing
	// with the old ones, since their words may be gone.
	version = 1

	// Providers date one mail differently, but not by as much as a daily report
	// that reuses its id. Only the same Date header excuses an added paragraph.
	sameDay    = 12 * time.Hour
	sameMoment = 5 * time.Minute
)

// A fingerprint is its version, a header, and then the text's edge words.
type header struct {
	// These are hashes. 0 stands for a field that the copy lacks, and agrees with any.
	Sender, Topic, TagNumbers, Files, Quote uint32

	Date  int64
	Words uint32
	Sum   uint64
}

var headerEnd = 1 + binary.Size(header{})

// Of returns m's fingerprint.
func Of(m *model.Message) []byte {
	text := sketchOf(m.OwnText)
	topic := analysis.Topic(m.Subject)
	h := header{
		Sender: hashWords(m.From.Address, 0), Topic: hashWords(topic, 0), Quote: hashWords(firstQuote(m.Text), 4),
		TagNumbers: hashWords(strings.Map(digitsOnly, strings.TrimSuffix(m.Subject, topic)), 0),
		Words:      text.words, Sum: text.sum,
	}
	if !m.Date.IsZero() {
		h.Date = m.Date.Unix()
	}
	for _, a := range m.Attachments {
		h.Files += hashWords(a.Name, 0)
	}
	fingerprint, _ := binary.Append([]byte{version}, binary.BigEndian, h) // Fixed sizes cannot fail.
	fingerprint, _ = binary.Append(fingerprint, binary.BigEndian, text.edges)
	return fingerprint
}

// Valid reports whether this release can compare the fingerprint.
func Valid(fingerprint []byte) bool {
	return len(fingerprint) >= headerEnd && fingerprint[0] == version
}

// A Print is a fingerprint made ready for comparing.
type Print struct {
	header
	text    sketch
	list    string
	partial bool
}

// Parse reads a copy's fingerprint. It returns nil unless that is [Valid].
func Parse(p *model.Provenance) *Print {
	if !Valid(p.Fingerprint) {
		return nil
	}
	f := &Print{list: p.List, partial: p.Partial}
	f.text.edges = make([]uint16, (len(p.Fingerprint)-headerEnd)/2)
	_, _ = binary.Decode(p.Fingerprint[1:], binary.BigEndian, &f.header) // Valid has checked the size.
	_, _ = binary.Decode(p.Fingerprint[headerEnd:], binary.BigEndian, f.text.edges)
	f.text.words, f.text.sum = f.Words, f.Sum
	return f
}

// Same reports whether a and b are copies of one mail. It is symmetric.
func Same(a, b *Print) bool {
	if a == nil || b == nil || !agree(a.Topic, b.Topic) || !agree(a.Quote, b.Quote) || !a.datedWithin(sameDay, b) {
		return false
	}
	// A list may put itself in From, number the subject, and swap attachments.
	relayed := a.list != b.list
	if !relayed && !agree(a.TagNumbers, b.TagNumbers) {
		return false
	}
	if a.partial || b.partial {
		return agree(a.Sender, b.Sender) && (a.partial && b.text.beginsWith(a.text) || b.partial && a.text.beginsWith(b.text))
	}
	if !relayed && (!agree(a.Sender, b.Sender) || !agree(a.Files, b.Files)) {
		return false
	}
	if a.text.whole() == b.text.whole() {
		return true
	}
	crossPosted := relayed && a.list != "" && b.list != ""
	return a.datedWithin(sameMoment, b) && (a.text.surrounds(b.text) || b.text.surrounds(a.text) || crossPosted && a.text.differsInFooter(b.text))
}

// SameText reports whether a and b have the same words of own text, with none added.
func SameText(a, b *Print) bool { return a != nil && b != nil && a.text.whole() == b.text.whole() }

func agree(a, b uint32) bool { return a == b || a == 0 || b == 0 }

func (f *Print) datedWithin(d time.Duration, other *Print) bool {
	return f.Date == 0 || other.Date == 0 || time.Unix(f.Date, 0).Sub(time.Unix(other.Date, 0)).Abs() <= d
}

// hashWords hashes the first most words of text, or all of them if most is 0.
func hashWords(text string, most int) (hash uint32) {
	for _, word := range analysis.Words(text) {
		hash = crc32.Update(hash, crc32.IEEETable, []byte(word))
		most--
		if most == 0 {
			break
		}
	}
	return hash
}

// firstQuote tells apart two mails that say only "FYI" above different history.
func firstQuote(text string) string {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "> ") {
			return line
		}
	}
	return ""
}

func digitsOnly(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}
