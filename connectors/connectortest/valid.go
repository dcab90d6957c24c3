package connectortest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skein/skein/connectors"
)

func validBatch(batch connectors.Batch) error {
	for _, m := range batch.Messages {
		if err := validMessage(m); err != nil {
			return fmt.Errorf("message %q: %w", m.ID, err)
		}
	}
	for _, s := range slices.Concat(batch.Changed, batch.Removed, batch.Withdrawn) {
		if s.ProviderID == "" {
			return fmt.Errorf("changed, removed or withdrawn sighting in %q has no ProviderID", s.Place)
		}
	}
	for _, r := range batch.Rejects {
		if r.Place == "" || r.Cause == "" {
			return fmt.Errorf("reject %+v lacks its Place or Cause", r)
		}
	}
	return validStrings("Batch", reflect.ValueOf(batch))
}

func validMessage(m connectors.Message) error {
	switch {
	case m.Kind != connectors.Email && m.Kind != connectors.Chat && m.Kind != connectors.Document:
		return fmt.Errorf("unknown Kind %q", m.Kind)
	case m.ID == "":
		return errors.New("no ID")
	case m.Kind == connectors.Email && slices.ContainsFunc(slices.Concat(m.References, []string{m.ID, m.InReplyTo}), hasBrackets):
		return errors.New("an id keeps its angle brackets")
	case strings.Contains(m.Text, "\r\n") || strings.Contains(m.OwnText, "\r\n"):
		return errors.New(`text has "\r\n" line ends`)
	}
	return nil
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
