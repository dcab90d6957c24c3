package connectortest

import (
	"testing"
	"time"

	"github.com/skein/skein/connectors"
)

func TestStoreFollowsTheContract(t *testing.T) {
	type batch = connectors.Batch
	at := func(second int64) []connectors.Sighting {
		return []connectors.Sighting{{Place: "inbox", ProviderID: "1", AsOf: time.Unix(second, 0)}}
	}
	message := func(second int64) batch {
		return batch{Messages: []connectors.Message{{Kind: connectors.Email, ID: "1", Sighting: at(second)[0]}}}
	}
	emptyListing := func(started time.Time) batch {
		return batch{Listings: []connectors.Listing{{Place: "inbox", Started: started}}}
	}
	tests := []struct {
		name          string
		batches       []batch
		kept, unknown int
	}{
		{"a change to nothing is unknown", []batch{{Changed: at(1)}}, 0, 1},
		{"a change to a message is known", []batch{message(1), {Changed: at(2)}}, 1, 0},
		{"another collection does not know it", []batch{message(1), {Stream: connectors.Stream{Collection: "b"}, Changed: at(2)}}, 1, 1},
		{"an older copy stays withdrawn", []batch{{Withdrawn: at(2)}, message(1), {Changed: at(1)}}, 0, 0},
		{"an older withdrawal is ignored", []batch{message(2), {Withdrawn: at(1)}}, 1, 0},
		{"a release is unknown", []batch{message(1), {Withdrawn: at(2)}, {Changed: at(3)}}, 0, 1},
		{"a listing spares later arrivals", []batch{message(1), emptyListing(time.Now().Add(-time.Hour))}, 1, 0},
		{"a listing removes earlier ones", []batch{message(1), emptyListing(time.Now().Add(time.Hour))}, 0, 0},
	}
	for _, tt := range tests {
		s := newStore()
		unknown := 0
		for _, b := range tt.batches {
			unknown += len(s.apply(b))
		}
		if len(s.sightings) != tt.kept || unknown != tt.unknown {
			t.Errorf("%s: %d kept and %d unknown, want %d and %d", tt.name, len(s.sightings), unknown, tt.kept, tt.unknown)
		}
	}
}

func TestLatestEditWinsInAnyOrder(t *testing.T) {
	edit := func(place, text string, second int64) connectors.Message {
		return connectors.Message{
			Kind: connectors.Chat, ID: "1", Text: text, Editable: true, Edited: time.Unix(second, 0), Sighting: connectors.Sighting{Place: place},
		}
	}
	stale := edit("export", "ten", 1)
	latest := edit("events", "five", 2)
	for _, copies := range [][]connectors.Message{{stale, latest}, {latest, stale}} {
		s := newStore()
		s.apply(connectors.Batch{Messages: copies})
		for key, m := range s.sightings {
			if m.Text != latest.Text || m.Sighting.Place != key.place {
				t.Errorf("%s has %+v", key.place, m.Message)
			}
		}
	}
}

func TestAttachmentsAreComparedByTheFieldsThatAreSet(t *testing.T) {
	with := func(a connectors.Attachment) connectors.Message {
		return connectors.Message{Attachments: []connectors.Attachment{a}}
	}
	got := with(connectors.Attachment{Name: "a.txt", Size: 1, Content: []byte("a")})
	if err := differs(got, with(connectors.Attachment{Name: "a.txt"})); err != nil {
		t.Error(err)
	}
	if differs(got, with(connectors.Attachment{Content: []byte("b")})) == nil {
		t.Error("other content passed")
	}
}
