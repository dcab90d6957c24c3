package api

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
)

var carol = connectors.Address{Address: "carol@lawyers.example", Name: "Carol Marker"}

// Every answer is the same, byte for byte, before and after the mail gains a Bcc.
func TestANarrowedKeyLearnsNothingOfOthersBcc(t *testing.T) {
	eachDoor(t, func(d *door) {
		m := letter(shared, 2, us, "bob@example.com", "Bob's discount is ten percent, shared example.")
		m.Editable = true
		c := d.fill(d.inbox(), m)
		_, secret := d.key(keys.Terms{Only: "bob@example.com", Rate: 1 << 30}, keys.Read, c)
		baits := []string{carol.Address, "carol", shared}
		for _, filter := range []string{"to:carol", "-to:carol", "to:lawyers.example", "with:" + carol.Address, "-with:" + carol.Address, "with:carol", "bcc:carol"} {
			baits = append(baits, filter, "discount "+filter)
		}
		all := func(target) bool { return true }
		absent := d.answers(secret, baits, all)

		m.Bcc = []connectors.Address{carol}
		d.fill(c, m)
		if len(c.All()[0].Bcc) != 1 {
			d.Fatal("the Bcc was not stored")
		}
		present := d.answers(secret, baits, all)
		for i := range present {
			// The edit itself shows in the sighting.
			absent[i], _, _ = strings.Cut(absent[i], `"sightings"`)
			present[i], _, _ = strings.Cut(present[i], `"sightings"`)
		}
		d.sameAnswers(absent, present)
	})
}

func TestANarrowedKeyKeepsItsOwnBccAndFullPages(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		open := letter("open", 1, us, carol.Address, "The lease, at some length and in the open.")
		open.Bcc = []connectors.Address{{Address: "bob@example.com"}, {Address: "dan@example.org"}}
		messages := []connectors.Message{open}
		// These are newer and match better, and are more than a search's first candidates.
		for i := range 150 {
			m := letter(fmt.Sprint("m", i), 2, us, "bob@example.com", "Lease lease.")
			m.Bcc = []connectors.Address{carol}
			messages = append(messages, m)
		}
		c.Add(messages...)
		for _, only := range []string{"bob@example.com", "example.com"} {
			_, secret := d.key(keys.Terms{Only: only}, keys.Read, c)
			for _, query := range []string{"to:carol", "lease to:carol"} {
				found := decode[service.Results](d, d.call(secret, http.MethodGet, "/v1/search?q="+url.QueryEscape(query), nil)).Results
				if len(found) != 1 || found[0].Hits[0].MessageID != "open" {
					d.Errorf("%s: %q finds %+v", only, query, found)
				}
			}
			if bcc := decode[service.Message](d, d.call(secret, http.MethodGet, "/v1/messages/open", nil)).Bcc; len(bcc) != 1 || bcc[0].Address != "bob@example.com" {
				d.Errorf("%s: bcc = %v", only, bcc)
			}
			if n := decode[service.PersonOverview](d, d.call(secret, http.MethodGet, "/v1/people/"+carol.Address, nil)).Messages; n != 1 {
				d.Errorf("%s: Carol has %d messages, want 1", only, n)
			}
		}
	})
}
