package people

import "testing"

func TestWhomAQueryFits(t *testing.T) {
	c := List{People: []*Person{
		{Handles: []Handle{{Address: "ada@example.com", Name: "Ada Park"}}},
		{Handles: []Handle{{Name: "🌻"}}},
	}}
	for query, want := range map[string]int{"": 2, "park ada": 1, "ada@example.com": 1, "ada@example.org": 0, "🌻": 1, "*": 0} {
		if got := len(c.Find(query)); got != want {
			t.Errorf("%q fits %d people, want %d", query, got, want)
		}
	}
}
