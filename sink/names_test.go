package sink_test

import (
	"slices"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/testkit/graphtest"
)

const peter = "pk@example.org"

// fromPeter returns a mail that Peter's address sent under a name, on a day of January.
func fromPeter(name string, day int) connectors.Message {
	m := mail("from "+name, "Hello.")
	m.From = connectors.Address{Address: peter, Name: name}
	m.Date = time.Date(2026, 1, day, 9, 0, 0, 0, time.UTC)
	m.Sighting.ProviderID = m.ID
	return m
}

func toPeter(name string, day int) connectors.Message {
	m := fromPeter(name, day)
	m.ID = "to " + name
	m.Sighting.ProviderID = m.ID
	m.To = []connectors.Address{m.From}
	m.From = connectors.Address{Address: "ada@example.com"}
	return m
}

func takeCensus(t *testing.T, c graphtest.Collection) *people.List {
	t.Helper()
	census, err := people.LoadList(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return census
}

func petersName(t *testing.T, c graphtest.Collection) string {
	t.Helper()
	return takeCensus(t, c).Find(peter)[0].Name
}

func TestPersonBearsTheNameTheyUse(t *testing.T) {
	onList := func(m connectors.Message) connectors.Message {
		m.List = "pk.example.org"
		return m
	}
	bulk := func(m connectors.Message) connectors.Message {
		m.Bulk = true
		return m
	}
	cases := map[string]struct {
		mails []connectors.Message
		want  string
	}{
		"their own before another's":        {[]connectors.Message{toPeter("Dad", 1), fromPeter("Peter Kowalski", 2), toPeter("Pete", 3)}, "Peter Kowalski"},
		"their latest":                      {[]connectors.Message{fromPeter("Peter Nowak", 1), fromPeter("Peter Kowalski", 2), fromPeter("", 3)}, "Peter Kowalski"},
		"else the earliest of others'":      {[]connectors.Message{toPeter("Dad", 1), toPeter("Pete", 2), fromPeter("", 3)}, "Dad"},
		"a person's before bulk mail's":     {[]connectors.Message{bulk(toPeter("Valued Customer", 1)), toPeter("Dad", 2)}, "Dad"},
		"a list that writes for a poster":   {[]connectors.Message{fromPeter("zhou via Kilns", 1), toPeter("Ada via Kilns", 2)}, "Kilns"},
		"a list under a poster's name":      {[]connectors.Message{onList(fromPeter("Ada Park", 1)), onList(toPeter("Ben", 2))}, ""},
		"a list under a name of its own":    {[]connectors.Message{onList(fromPeter("Ada Park", 1)), onList(toPeter("PK users", 2))}, "PK users"},
		"a newsletter that has a list, too": {[]connectors.Message{bulk(onList(fromPeter("Kiln Weekly", 1)))}, "Kiln Weekly"},
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		for name, tc := range cases {
			together := s.NewCollection(t)
			together.Add(tc.mails...)
			equal(t, name+", in one batch", petersName(t, together), tc.want)

			forward := s.NewCollection(t)
			for _, m := range tc.mails {
				forward.Add(m)
			}
			equal(t, name+", in order", petersName(t, forward), tc.want)

			backward := s.NewCollection(t)
			for _, m := range slices.Backward(tc.mails) {
				backward.Add(m)
			}
			equal(t, name+", in reverse", petersName(t, backward), tc.want)
		}
	})
}

func TestNameGoesWithItsMessage(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		mails := []connectors.Message{fromPeter("Peter Kowalski", 3), fromPeter("Peter Nowak", 2), toPeter("Dad", 1), toPeter("", 4)}
		c.Add(mails...)
		equal(t, "people found by name", len(takeCensus(t, c).Find("kowalski")), 1)
		for i, want := range []string{"Peter Nowak", "Dad", ""} {
			c.Commit(connectors.Batch{Withdrawn: []connectors.Sighting{mails[i].Sighting}})
			equal(t, "name without "+mails[i].ID, petersName(t, c), want)
		}
	})
}

func TestLinkedPersonBearsTheNameTheyUse(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		line := graphtest.Line("1", 0, "Hello.")
		line.From = connectors.Address{Address: "slack:U1", Name: "Peter Kowalski", Email: peter}
		line.Sighting.ProviderID = "1"
		c.Add(toPeter("Dad", 1), toPeter("Pete", 2), line)
		equal(t, "name", petersName(t, c), "Peter Kowalski")

		c.Commit(connectors.Batch{Withdrawn: []connectors.Sighting{line.Sighting}})
		equal(t, "name without the line", petersName(t, c), "Dad")
		equal(t, "people found by the line's name", len(takeCensus(t, c).Find("kowalski")), 0)
	})
}
