package memory

import (
	"context"
	"encoding/json"
	"slices"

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

func fingerprintOf(message model.ID, passage string) fingerprint {
	var (
		hashes   []string
		previous string
	)
	for token := range analysis.Tokens(passage) {
		if previous != "" {
			hashes = append(hashes, model.Digest(message.String(), previous, token.Word))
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
