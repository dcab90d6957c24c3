package people

import (
	"slices"
	"testing"
)

func TestWhichHandlesANameStandsFor(t *testing.T) {
	var (
		adaAtWork = End{Handle: "ada@work.example", Name: "Ada Park"}
		adaAtHome = End{Handle: "ada@home.example", Name: "Ada"}
		adaInChat = End{Handle: "slack:U1", Name: "Parky"}
		benAtWork = End{Handle: "ben@work.example", Name: "Ben Park"}
		benInChat = End{Handle: "slack:U2", Name: "Ben"}
		cy        = End{Handle: "cy@work.example", Name: "Cy"}
	)
	links := map[string]*Link{}
	for _, l := range []Link{
		{Ends: [2]End{adaInChat, adaAtWork}, Basis: Profile},
		{Ends: [2]End{adaAtHome, adaInChat}, Basis: Merge},
		{Ends: [2]End{adaAtWork, adaAtHome}, Basis: Merge}, // This closes a circle.
		{Ends: [2]End{benInChat, benAtWork}, Basis: Profile},
		{Ends: [2]End{cy, benAtWork}, Basis: Split},
	} {
		links[l.key()] = &l
	}
	d := newDirectory(links)

	ada := []string{adaAtHome.Handle, adaAtWork.Handle, adaInChat.Handle}
	ben := []string{benAtWork.Handle, benInChat.Handle}
	for _, c := range []struct {
		rule, name string
		want       []string
	}{
		{"an address gives each of the person's handles once", "Ada <ADA@home.example>", ada},
		{"a chat id does too", "slack:U2", ben},
		{"so does the name of any one handle", "parky", ada},
		{"a shared word gives everyone who has it", "park", slices.Sorted(slices.Values(slices.Concat(ada, ben)))},
		{"a full name needs all its words on one handle", "Ben Park", ben},
		{"an unknown address does not match by its words", "ada@park.example", nil},
		{"a split links nobody", "cy@work.example", nil},
	} {
		if got := slices.Sorted(slices.Values(d.Named(c.name))); !slices.Equal(got, c.want) {
			t.Errorf("%s: %q stands for %q, want %q", c.rule, c.name, got, c.want)
		}
	}
}
