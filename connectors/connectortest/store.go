package connectortest

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
)

// A store keeps what was committed, as Skein would.
type store struct {
	cursors   map[connectors.Stream]string
	sightings map[sightingKey]connectors.Message
}

type messageKey struct {
	kind connectors.Kind
	id   string
}

type sightingKey struct {
	messageKey
	collection, place, providerID string
}

func keyOf(m connectors.Message) messageKey { return messageKey{m.Kind, m.ID} }

func newStore() *store {
	return &store{cursors: map[connectors.Stream]string{}, sightings: map[sightingKey]connectors.Message{}}
}

func (s *store) apply(batch connectors.Batch) {
	if batch.Stream.Name != "" {
		s.cursors[batch.Stream] = batch.Cursor
	}
	for _, m := range batch.Messages {
		s.sightings[sightingKey{keyOf(m), batch.Stream.Collection, m.Sighting.Place, m.Sighting.ProviderID}] = m
	}
	for key, m := range s.sightings {
		if key.collection != batch.Stream.Collection || key.providerID == "" {
			continue
		}
		if i := slices.IndexFunc(batch.Changed, key.is); i >= 0 {
			m.Sighting = batch.Changed[i]
			s.sightings[key] = m
		}
		if slices.ContainsFunc(batch.Removed, key.is) || slices.ContainsFunc(batch.Listings, key.isLeftOut) {
			delete(s.sightings, key)
		}
	}
}

func (k sightingKey) is(s connectors.Sighting) bool {
	return s.Place == k.place && s.ProviderID == k.providerID
}

func (k sightingKey) isLeftOut(l connectors.Listing) bool {
	return l.Place == k.place && !slices.Contains(l.ProviderIDs, k.providerID)
}

// names lists all that a connector must name alike in every run.
func (s *store) names() []string {
	var names []string
	for stream := range s.cursors {
		names = append(names, fmt.Sprint(stream))
	}
	for key := range s.sightings {
		names = append(names, fmt.Sprint(key))
	}
	slices.Sort(names)
	return names
}

// holds checks that the messages with a sighting are the wanted ones.
func (s *store) holds(want []connectors.Message) error {
	copies := map[messageKey][]connectors.Message{}
	for key, m := range s.sightings {
		copies[key.messageKey] = append(copies[key.messageKey], m)
	}
	unwanted := maps.Clone(copies)
	for _, w := range want {
		delete(unwanted, keyOf(w))
		got := copies[keyOf(w)]
		if len(got) == 0 {
			return fmt.Errorf("%s %q is missing: it was not emitted, or its sighting was removed", w.Kind, w.ID)
		}
		if !slices.ContainsFunc(got, func(m connectors.Message) bool { return differs(m, w) == nil }) {
			return fmt.Errorf("%s %q: %w", w.Kind, w.ID, differs(got[0], w))
		}
	}
	for key := range unwanted {
		return fmt.Errorf("%s %q is not in Source.Want", key.kind, key.id)
	}
	return nil
}

func differs(got, want connectors.Message) error {
	return compare("Message", reflect.ValueOf(got), reflect.ValueOf(want))
}

// compare reports the first field that is set in want and differs in got.
func compare(name string, got, want reflect.Value) error {
	equal := reflect.DeepEqual(got.Interface(), want.Interface())
	if date, ok := reflect.TypeAssert[time.Time](want); ok {
		gotDate, _ := reflect.TypeAssert[time.Time](got)
		equal = date.Equal(gotDate)
	} else if want.Kind() == reflect.Struct {
		for i := range want.NumField() {
			if err := compare(name+"."+want.Type().Field(i).Name, got.Field(i), want.Field(i)); err != nil {
				return err
			}
		}
		return nil
	}
	if equal || want.IsZero() {
		return nil
	}
	return fmt.Errorf("%s is %v, want %v", name, got, want)
}
