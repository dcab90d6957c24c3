package memory

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
)

// A drawn memory can be forgotten while its message stays. A model reads that message again after an edit or a
// redaction, and would propose the same. So the memory leaves fingerprints of its text and its quotes.

// ErrForgotten is the cause for which such a proposal is dropped.
var ErrForgotten = usererr.New(usererr.Invalid, "a memory of these words of the message has been forgotten")

// A fingerprint has a hash for each two neighbouring words of a passage, sorted. It is a [model.ForgottenQuoteRecord].
// One hash of the whole would miss the passage once a name in it is redacted, or a model quotes a word more.
type fingerprint []string

// pairHashes is how many different hashes there are. With so few, hundreds of a dictionary's words fit after each
// word, so that trying them does not spell the passage out. With fewer, unrelated passages would often match.
const pairHashes = 1024

func hashOfPair(message model.ID, first, second string) string {
	sum := sha256.Sum256([]byte(message.String() + "\x00" + first + "\x00" + second))
	return strconv.Itoa(int(binary.BigEndian.Uint16(sum[:]) % pairHashes))
}

func fingerprintOf(message model.ID, passage string) fingerprint {
	var (
		hashes   []string
		previous string
	)
	for token := range analysis.Tokens(passage) {
		if previous != "" {
			hashes = append(hashes, hashOfPair(message, previous, token.Word))
		}
		previous = token.Word
	}
	return sortedSet(hashes)
}

// resembles reports whether most of the shorter passage is in the longer.
func (f fingerprint) resembles(other fingerprint) bool {
	shared := count(f, func(hash string) bool { return slices.Contains(other, hash) })
	return 2*shared > min(len(f), len(other))
}

func fingerprintPrefix(message model.ID) string { return model.Digest(message.String()) + "/" }

// KeepForgotten follows [Edit.ForgetAs] with the same ids. It keeps the drawn memories
// that have gone from being drawn again from the messages that stay.
func (e *Edit) KeepForgotten(ids []model.ID) {
	gone := map[model.ID]bool{}
	for _, id := range ids {
		gone[id] = true
	}
	for id := range gone {
		r := e.original(id)
		if r == nil || !r.isDrawn() || e.current(id) != nil {
			continue
		}
		for source := range r.eachSource() {
			if gone[source.ID] || r.Assertions[0].isBackground(*source) {
				continue
			}
			for _, passage := range []string{source.Quote, r.Versions[0].Text} {
				if f := fingerprintOf(source.ID, passage); len(f) > 0 {
					e.fingerprints[fingerprintPrefix(source.ID)+model.Digest(f...)] = f
				}
			}
		}
	}
}

// dropFingerprints deletes those of the messages among ids. It makes one scan and not
// one for each id, since few memories are forgotten on their own, and many messages may go at once.
func (e *Edit) dropFingerprints(ctx context.Context, ids []model.ID) error {
	if len(ids) == 0 {
		return nil
	}
	gone := map[string]bool{}
	for _, id := range ids {
		gone[fingerprintPrefix(id)] = true
	}
	for stored, err := range store.EachRecord(ctx, e.reader, model.ForgottenQuoteRecord, "") {
		if err != nil {
			return err
		}
		message, _, _ := strings.Cut(stored.Key, "/")
		if gone[message+"/"] {
			e.fingerprints[stored.Key] = nil
		}
	}
	return nil
}

// wasForgotten reports whether a write's text or one of its quotes resembles what was forgotten of a quoted message.
func (w write) wasForgotten(ctx context.Context, r store.Reader) (bool, error) {
	for _, source := range w.assertion.Sources {
		if w.assertion.isBackground(source) {
			continue
		}
		quote := fingerprintOf(source.ID, source.Quote)
		text := fingerprintOf(source.ID, w.fresh.latest().Text)
		for stored, err := range store.EachRecord(ctx, r, model.ForgottenQuoteRecord, fingerprintPrefix(source.ID)) {
			if err != nil {
				return false, err
			}
			var forgotten fingerprint
			if err := json.Unmarshal(stored.Value, &forgotten); err != nil {
				return false, err
			}
			if forgotten.resembles(quote) || forgotten.resembles(text) {
				return true, nil
			}
		}
	}
	return false, nil
}
