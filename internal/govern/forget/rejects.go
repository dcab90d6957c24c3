package forget

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// ClearRejects empties a collection's list of rejects.
func ClearRejects(ctx context.Context, c store.Collection) error {
	return c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes := &model.Changeset{}
		if _, err := planRejects(ctx, r, func(model.Reject) bool { return true }, changes); err != nil {
			return nil, err
		}
		return changes, audit.Append(ctx, r, changes, audit.Entry{Actor: audit.Actor{By: audit.Local}, Action: "clear rejects"})
	})
}

// planRejects adds the removal of some rejects to changes, and returns their number.
func planRejects(ctx context.Context, r store.Reader, erased func(model.Reject) bool, changes *model.Changeset) (int, error) {
	n := 0
	for record, err := range store.EachRecord(ctx, r, model.RejectRecord, "") {
		if err != nil {
			return 0, err
		}
		var reject model.Reject
		if err := json.Unmarshal(record.Value, &reject); err != nil {
			return 0, err
		}
		if erased(reject) {
			n++
			changes.Records = append(changes.Records, model.Record{Kind: model.RejectRecord, Key: record.Key})
		}
	}
	return n, nil
}

var chatID = regexp.MustCompile(`^[a-z]+:\S+$`)

// isAddressOrChatID reports whether a handle means the same in any text. An application's own id, such as "2", does not.
func isAddressOrChatID(handle string) bool {
	return model.DomainOf(handle) != "" || chatID.MatchString(handle)
}

var mailAddress = regexp.MustCompile(`[\w.+-]+@[\w.-]*\w`)

// withoutLongerAddresses drops the addresses that only contain a name, as mary.ben@example.com does ben@example.com.
func withoutLongerAddresses(text, name string) string {
	return mailAddress.ReplaceAllStringFunc(text, func(address string) string {
		if address != name && strings.Contains(name, "@") && strings.Contains(address, name) {
			return ""
		}
		return address
	})
}

// containsWhole reports whether a name stands in a text other than as part of a longer word, as slack:U1 is of slack:U12.
func containsWhole(text, name string) bool {
	for from := 0; from < len(text); {
		found := strings.Index(text[from:], name)
		if found < 0 {
			break
		}
		start := from + found
		if !joins(text[:start], name) && !joins(name, text[start+len(name):]) {
			return true
		}
		from = start + 1
	}
	return false
}

// joins reports whether one word runs from the end of left into right.
func joins(left, right string) bool {
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	return unicode.In(last, unicode.Latin, unicode.Digit) && unicode.In(first, unicode.Latin, unicode.Digit)
}
