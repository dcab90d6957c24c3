package people

import (
	"slices"
	"testing"

	"github.com/skein/skein/internal/base/model"
)

func TestWhomAQueryFinds(t *testing.T) {
	id := model.NamespaceOf("test").Person("ada@example.com")
	list := List{People: []*Person{
		{Name: "namesake", Handles: []Handle{{Address: "ada.park@example.com", Name: "Ada Park"}}},
		{Name: "ada", Handles: []Handle{{ID: id, Address: "ada@example.com", Name: "Ada Park"}, {Address: "slack:U1", Name: "Parky"}}},
		{Name: "lookalike", Handles: []Handle{{Name: "slack U1"}}},
		{Name: "flower", Handles: []Handle{{Name: "🌻"}}},
		{Name: "tom", Handles: []Handle{{Name: "Tom @ Work"}}},
	}}
	for _, c := range []struct {
		rule, query string
		want        []string
	}{
		{"an empty query finds everyone", "", []string{"namesake", "ada", "lookalike", "flower", "tom"}},
		{"a name, in any order and case", "park ADA", []string{"namesake", "ada"}},
		{"all words must be in one handle", "ada parky", nil},
		{"a word of an address", "example", []string{"namesake", "ada"}},
		{"part of a word finds nobody", "par", nil},
		{"an address finds only its owner", "Ada@Example.com", []string{"ada"}},
		{"an address may be in brackets", "Someone <ada@example.com>", []string{"ada"}},
		{"an unknown address does not match by its words", "park@example.com", nil},
		{"a chat id wins over a name with its words", "slack:U1", []string{"ada"}},
		{"a handle's id", id.String(), []string{"ada"}},
		{"a name with an @ is no address", "Tom @ Work", []string{"tom"}},
		{"a name without words must be equal", "🌻", []string{"flower"}},
		{"other marks find nobody", "*", nil},
	} {
		var got []string
		for _, p := range list.Find(c.query) {
			got = append(got, p.Name)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %q finds %q, want %q", c.rule, c.query, got, c.want)
		}
	}
}
