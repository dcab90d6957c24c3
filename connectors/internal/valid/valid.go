// Package valid checks values against the contract in package connectors. It serves
// connectortest, and the fuzz targets of the readers.
package valid

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skein/skein/connectors"
)

// Batch returns the first rule that a batch breaks, or nil.
func Batch(batch connectors.Batch) error {
	for _, m := range batch.Messages {
		if err := Message(m); err != nil {
			return fmt.Errorf("message %q: %w", m.ID, err)
		}
	}
	for _, s := range slices.Concat(batch.Changed, batch.Removed, batch.Withdrawn) {
		if s.ProviderID == "" {
			return fmt.Errorf("changed, removed or withdrawn sighting in %q has no ProviderID", s.Place)
		}
	}
	for _, d := range batch.Deleted {
		if !isKind(d.Kind) || d.ID == "" {
			return fmt.Errorf("deletion %+v lacks its Kind or ID", d)
		}
	}
	for _, r := range batch.Rejects {
		if r.Place == "" || r.Cause == "" {
			return fmt.Errorf("reject %+v lacks its Place or Cause", r)
		}
	}
	return validStrings("Batch", reflect.ValueOf(batch))
}

// Message is [Batch] for one message.
func Message(m connectors.Message) error {
	switch {
	case !isKind(m.Kind):
		return fmt.Errorf("unknown Kind %q", m.Kind)
	case m.ID == "":
		return errors.New("no ID")
	case m.Kind == connectors.Email && slices.ContainsFunc(slices.Concat(m.References, []string{m.ID, m.InReplyTo}), hasBrackets):
		return errors.New("an id keeps its angle brackets")
	case strings.Contains(m.Text, "\r\n") || strings.Contains(m.OwnText, "\r\n"):
		return errors.New(`text has "\r\n" line ends`)
	case !m.Edited.IsZero() && !m.Editable:
		return errors.New("it has Edited but is not Editable")
	case m.ConversationID != "" && !strings.Contains(m.ConversationID, ":"):
		return fmt.Errorf("ConversationID %q lacks its provider's name, as in \"slack:C024BE91L\"", m.ConversationID)
	}
	for _, a := range slices.Concat([]connectors.Address{m.From}, m.To, m.Cc, m.Bcc, m.ReplyTo) {
		if a.Email != "" && (a.Address == "" || !strings.Contains(a.Email, "@")) {
			return fmt.Errorf("in %+v, Email must be the mail address of a chat id in Address", a)
		}
	}
	for _, a := range m.Attachments {
		if len(a.Content) > 0 && a.Size <= 0 {
			return fmt.Errorf("attachment %q has Content but no Size", a.Name)
		}
	}
	return validStrings("Message", reflect.ValueOf(m))
}

func isKind(k connectors.Kind) bool {
	return k == connectors.Email || k == connectors.Chat || k == connectors.Document
}

func hasBrackets(id string) bool { return strings.HasPrefix(id, "<") && strings.HasSuffix(id, ">") }

// validStrings walks v, so that a field added to the contract is checked too.
func validStrings(name string, v reflect.Value) (err error) {
	switch v.Kind() {
	case reflect.String:
		if !utf8.ValidString(v.String()) {
			return fmt.Errorf("%s is not UTF-8: %q", name, v.String())
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return nil
		}
		for i := 0; i < v.Len() && err == nil; i++ {
			err = validStrings(name, v.Index(i))
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			err = validStrings(v.Type().Field(i).Name, v.Field(i))
		}
	}
	return err
}
