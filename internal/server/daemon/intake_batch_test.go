package daemon

import (
	"reflect"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestAnEventKeepsItsListingsAndHearsOfUnknownItems(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		in := intakeOf(t, c)
		commit := func(b connectors.Batch) {
			t.Helper()
			if err := in.commit(t.Context(), connectors.Event{Batch: b}); err != nil {
				t.Fatal(err)
			}
		}
		mail := graphtest.Mail("a", "Hello.")
		mail.Sighting.ProviderID = "1"
		commit(connectors.Batch{Messages: []connectors.Message{mail}})

		commit(connectors.Batch{Listings: []connectors.Listing{{Place: "inbox", ProviderIDs: []string{"2"}}}})
		if left := c.All()[0].Sightings; len(left) > 0 {
			t.Errorf("the listing left %v", left)
		}

		var unknown string
		commit(connectors.Batch{
			Changed:   []connectors.Sighting{{Place: "inbox", ProviderID: "9"}},
			OnUnknown: func(s connectors.Sighting) { unknown += s.ProviderID },
		})
		if unknown != "9" {
			t.Errorf("unknown = %q", unknown)
		}
	})
}

func TestEveryFieldOfABatchReachesTheSink(t *testing.T) {
	c := graphtest.Open(t, t.TempDir()+"/skein.db").NewCollection(t)
	for field := range reflect.TypeFor[connectors.Batch]().Fields() {
		if field.Name == "Stream" { // An event has no stream, only a collection.
			continue
		}
		var sent, committed connectors.Batch
		value := reflect.ValueOf(&sent).Elem().FieldByIndex(field.Index)
		switch value.Kind() {
		case reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		case reflect.Func:
			value.Set(reflect.MakeFunc(field.Type, func([]reflect.Value) []reflect.Value { return nil }))
		case reflect.Pointer:
			value.Set(reflect.New(field.Type.Elem()))
		case reflect.String:
			value.SetString("a")
		case reflect.Bool:
			value.SetBool(true)
		default:
			value.SetInt(1)
		}
		sent.Rejects = []connectors.Reject{{Place: "a", Cause: "b"}}

		in := intakeOf(t, c)
		in.committed = func(b *connectors.Batch) { committed = *b }
		if err := in.write(t.Context(), sent); err != nil {
			t.Fatalf("%s: %v", field.Name, err)
		}
		if reflect.ValueOf(committed).FieldByIndex(field.Index).IsZero() {
			t.Errorf("%s was dropped", field.Name)
		}
	}
}

func TestAnEventWithFilesSharesNoTransaction(t *testing.T) {
	c := graphtest.Open(t, t.TempDir()+"/skein.db").NewCollection(t)
	in := intakeOf(t, c)
	in.batches.flush = nil
	mail := graphtest.Mail("a", "Hello.")
	mail.Attachments = []connectors.Attachment{{Name: "a.txt", Size: 1, Content: []byte("a")}}
	if err := in.write(t.Context(), connectors.Batch{Messages: []connectors.Message{mail}}); err != nil || c.Now().Messages != 1 {
		t.Errorf("%d messages, %v", c.Now().Messages, err)
	}
}
