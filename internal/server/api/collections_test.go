package api

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/store/audit"
)

// newPrefix returns one that no other test has, since tests share a Neo4j.
func newPrefix() string { return "test-" + rand.Text() + "-" }

func (d *door) provisioningKey(prefix string) (id, secret string) {
	return d.key(keys.Terms{Provision: &keys.Provision{Prefix: prefix, MaxCollections: 100}, Rate: 1 << 30}, "")
}

func (d *door) createCollection(secret, name string) int {
	return d.call(secret, http.MethodPost, "/v1/collections", fields{"collection": name}).Code
}

func keyFor(role keys.Role, collections ...string) fields {
	var grants []keys.Grant
	for _, name := range collections {
		grants = append(grants, keys.Grant{Collection: name, Role: role})
	}
	return fields{"agent": "support", "grants": grants}
}

// listed returns each collection of a key as "name role messages", from pages of one.
func (d *door) listed(secret string) (lines []string) {
	for cursor := ""; ; {
		page := decode[service.CollectionList](d, d.call(secret, http.MethodGet, "/v1/collections?limit=1&cursor="+cursor, nil))
		for _, c := range page.Collections {
			lines = append(lines, fmt.Sprint(c.Collection, " ", cmp.Or(c.Role, "-"), " ", c.Messages))
		}
		cursor = page.NextCursor
		if cursor == "" {
			return lines
		}
	}
}

func (d *door) wantListed(secret string, want ...string) {
	d.Helper()
	if got := d.listed(secret); !slices.Equal(got, want) {
		d.Errorf("collections = %q, want %q", got, want)
	}
}

func TestAKeyListsItsOwnCollections(t *testing.T) {
	eachDoor(t, func(d *door) {
		prefix := newPrefix()
		a := d.Named(d, prefix+"a")
		a.Add(letter("1", 1, "bob@example.com", us, "One."), letter("2", 2, "eve@example.com", us, "Two."))
		d.Named(d, prefix+"other").Add(letter("3", 1, "bob@example.com", us, "Three."))
		_, both := d.key(keys.Terms{Grants: []keys.Grant{{Collection: prefix + "b", Role: keys.Admin}}}, keys.Read, a)
		_, narrowed := d.key(keys.Terms{Only: "bob@example.com"}, keys.Read, a)
		d.wantListed(both, prefix+"a read 2", prefix+"b admin 0")
		d.wantListed(narrowed, prefix+"a read 1")
	})
}

func TestOnboardingAndOffboarding(t *testing.T) {
	eachDoor(t, func(d *door) {
		prefix := newPrefix()
		acme := prefix + "acme"
		firstID, first := d.provisioningKey(prefix)
		statuses := []int{d.createCollection(first, acme), d.createCollection(first, acme), d.createCollection(first, prefix+"bolt")}
		if !slices.Equal(statuses, []int{201, 409, 201}) {
			d.Fatalf("creating gives %v", statuses)
		}
		admin := decode[service.NewKey](d, d.call(first, http.MethodPost, "/v1/keys", keyFor(keys.Admin, acme)))
		neighbour := decode[service.NewKey](d, d.call(first, http.MethodPost, "/v1/keys", keyFor(keys.Read, prefix+"bolt")))
		reader := decode[service.NewKey](d, d.call(admin.Secret, http.MethodPost, "/v1/keys", keyFor(keys.Read, acme)))
		decode[fields](d, d.call(admin.Secret, http.MethodPost, "/v1/messages", fields{"messages": []fields{{"message_id": "a", "text": "A zebra."}}}))
		if found := d.tool(reader.Secret, "search", fields{"query": "zebra"}); len(found.Items) != 1 {
			d.Errorf("found %+v", found)
		}

		// A new key with the same prefix takes over, and the customers' keys outlive the old one.
		_, second := d.provisioningKey(prefix)
		d.must(keys.Revoke(d.Context(), d.system(), audit.Actor{By: audit.Local}, firstID))
		d.wantListed(second, acme+" - 1", prefix+"bolt - 0")
		d.wantListed(reader.Secret, acme+" read 1")

		ofAcme := decode[service.KeyList](d, d.call(second, http.MethodGet, "/v1/keys?collection="+acme, nil))
		for _, key := range ofAcme.Keys {
			decode[service.KeyRevoked](d, d.call(second, http.MethodDelete, "/v1/keys/"+key.ID, nil))
		}
		for key, want := range map[*service.NewKey]int{&admin: 401, &reader: 401, &neighbour: 200} {
			if got := d.call(key.Secret, http.MethodGet, "/v1/key", nil).Code; got != want {
				d.Errorf("after offboarding, the key to %s gets %d", key.Reach(), got)
			}
		}

		entries, err := audit.Find(d.Context(), d.system(), d.system(), audit.Filter{ID: acme, By: firstID})
		d.must(err)
		if len(entries) != 1 || entries[0].Action != "create collection" {
			d.Errorf("log = %+v", entries)
		}
	})
}

func TestWhichNamesAProvisioningKeyMayTake(t *testing.T) {
	eachDoor(t, func(d *door) {
		prefix := newPrefix()
		innerID, inner := d.provisioningKey(prefix + "corp-")
		d.createCollection(inner, prefix+"corp-a")
		d.must(keys.Revoke(d.Context(), d.system(), audit.Actor{By: audit.Local}, innerID))
		d.Named(d, prefix+"earlier").Add(letter("a", 1, "bob@example.com", us, "A."))
		_, secret := d.provisioningKey(prefix)
		d.Named(d, prefix+"later").Add(letter("a", 1, "bob@example.com", us, "A."))
		_, admin := d.key(keys.Terms{}, keys.Admin, d.Named(d, prefix+"keyed"))
		d.must(journal.Save(d.Context(), d.system(), journal.Entry{Parts: []journal.Part{{Source: prefix, Collection: prefix + "fed"}}}))

		for name, want := range map[string]int{
			prefix + "earlier": 409, prefix + "later": 409, prefix + "keyed": 409, prefix + "fed": 409, prefix + "corp-a": 409,
			prefix: 403, "other": 403, "skein:system": 403, strings.ToLower(prefix) + "a": 403,
			prefix + "ceo@example.com": 422, prefix + "{inbox}": 422, prefix + "a\n": 422, prefix + strings.Repeat("a", 200): 422,
		} {
			created := d.createCollection(secret, name)
			keyed := d.call(secret, http.MethodPost, "/v1/keys", keyFor(keys.Read, name)).Code
			if created != want || keyed != 403 && keyed != 422 {
				d.Errorf("%q: creating gives %d, want %d; a key for it gives %d", name, created, want, keyed)
			}
		}
		d.wantListed(secret)
		if got := d.createCollection(admin, prefix+"new"); got != 403 {
			d.Errorf("an admin's key gets %d", got)
		}
	})
}

func TestParallelRequestsKeepToTheLimitOfCollections(t *testing.T) {
	eachDoor(t, func(d *door) {
		prefix := newPrefix()
		_, secret := d.key(keys.Terms{Provision: &keys.Provision{Prefix: prefix, MaxCollections: 2}}, "")
		statuses := make([]int, 6)
		var requests sync.WaitGroup
		for i := range statuses {
			requests.Go(func() { statuses[i] = d.createCollection(secret, fmt.Sprint(prefix, i%3)) })
		}
		requests.Wait()
		slices.Sort(statuses)
		if !slices.Equal(statuses, []int{201, 201, 403, 403, 409, 409}) {
			d.Errorf("statuses = %v", statuses)
		}
	})
}

func TestAProvisioningKeyMakesNoKeyThatOutdoesIt(t *testing.T) {
	eachDoor(t, func(d *door) {
		prefix := newPrefix()
		acme := prefix + "acme"
		ends := time.Now().Add(time.Hour).Truncate(time.Second)
		provision := &keys.Provision{Prefix: prefix, MaxCollections: 1}
		id, secret := d.key(keys.Terms{Provision: provision, Expires: ends, Rate: 6000, Trust: model.Normal}, "")
		d.createCollection(secret, acme)
		with := func(terms fields, name string, value any) fields {
			terms[name] = value
			return terms
		}

		made := decode[service.NewKey](d, d.call(secret, http.MethodPost, "/v1/keys", with(keyFor(keys.Write, acme), "rate", 9999)))
		if !made.Expires.Equal(ends) || made.Rate != 6000 {
			d.Errorf("key = %+v", made.Key)
		}
		for what, tc := range map[string]struct {
			terms fields
			want  int
		}{
			"one more collection":        {keyFor(keys.Read, acme, d.NewCollection(d).Name()), 403},
			"more trust":                 {with(keyFor(keys.Write, acme), "trust", "approved"), 403},
			"more trust, by its default": {keyFor(keys.Admin, acme), 403},
			"the vault":                  {with(keyFor(keys.Write, acme), "vault", true), 403},
			"the operator's name":        {with(keyFor(keys.Read, acme), "agent", audit.Local), 422},
			"a provisioning key":         {fields{"agent": "a", "grants": []fields{}, "provision": provision}, 403},
		} {
			if w := d.call(secret, http.MethodPost, "/v1/keys", tc.terms); w.Code != tc.want {
				d.Errorf("%s: %d %s", what, w.Code, w.Body)
			}
		}

		// A provisioning key has no grant that an admin lacks, yet it is no admin's to see or revoke.
		_, admin := d.key(keys.Terms{}, keys.Admin, d.Named(d, acme))
		for _, other := range []string{admin, secret} {
			list := d.call(other, http.MethodGet, "/v1/keys", nil).Body.String()
			revoked := d.call(other, http.MethodDelete, "/v1/keys/"+id, nil)
			if strings.Contains(list, id) || revoked.Code != 404 {
				d.Errorf("revoking gives %d, and the list is %s", revoked.Code, list)
			}
		}
	})
}

// Every answer to a provisioning key is the same before and after other collections
// fill up, also those under its prefix. It reads no mail, not even in its own.
func TestAProvisioningKeyLearnsNothingOfOtherCollections(t *testing.T) {
	eachDoor(t, func(d *door) {
		prefix := newPrefix()
		otherPrefix := newPrefix()
		_, secret := d.provisioningKey(prefix)
		rivalID, rival := d.provisioningKey(otherPrefix)
		d.createCollection(secret, prefix+"own")
		own := d.fill(d.Named(d, prefix+"own"), letter(shared, 1, "bob@example.com", us, "MARKER, shared example."))
		others := []string{prefix + "operators", otherPrefix + "rivals", d.NewCollection(d).Name()}
		widerID, wider := d.key(keys.Terms{}, keys.Admin, own, d.Named(d, others[2]))
		baits := slices.Concat(others, []string{own.Name(), "*", "skein:system", rivalID, widerID})
		absent := d.answers(secret, baits, isRead)

		d.createCollection(rival, otherPrefix+"rivals")
		revisions := map[string]int64{own.Name(): own.Now().Revision}
		for _, name := range others {
			c := d.fill(d.Named(d, name), letter(shared, 1, "bob@example.com", us, "MARKER, shared example."))
			d.key(keys.Terms{Agent: "MARKER"}, keys.Admin, c)
			revisions[name] = c.Now().Revision
		}
		present := d.answers(secret, baits, isRead)
		for i := range absent {
			if absent[i] != present[i] {
				d.Errorf("what is out of scope shows.\nWhen absent: %s\nWhen present: %s", absent[i], present[i])
			}
		}
		if !slices.ContainsFunc(present, func(answer string) bool { return strings.Contains(answer, `"messages":1`) }) {
			d.Error("no answer lists the key's own collection")
		}

		for _, answer := range slices.Concat(present, d.answers(secret, baits, func(t target) bool { return !isRead(t) })) {
			madeForOwn := strings.Contains(answer, `"grants":[{"collection":"`+own.Name())
			if strings.Contains(answer, "MARKER") || strings.Contains(answer, "\n201 ") && !madeForOwn {
				d.Errorf("a request reached beyond the key: %s", answer)
			}
		}
		for name, revision := range revisions {
			if d.Named(d, name).Now().Revision != revision {
				d.Errorf("%s was written to", name)
			}
		}
		d.wantListed(rival, otherPrefix+"rivals - 1")
		decode[keys.Key](d, d.call(wider, http.MethodGet, "/v1/key", nil))
	})
}
