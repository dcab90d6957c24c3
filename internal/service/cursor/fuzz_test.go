package cursor

import (
	"errors"
	"slices"
	"testing"
)

func FuzzCursors(f *testing.F) {
	f.Add(At(2, 5), uint8(2))
	f.Add("AAZHn1xK5AABAgMEBQYHCAkKCwwNDg8Q", uint8(0))
	f.Fuzz(func(t *testing.T, cursor string, limit uint8) {
		if m, err := Message(cursor); m != nil {
			if again, err := Message(After(m.Date, m.ID)); err != nil || again.ID != m.ID || !again.Date.Equal(m.Date) {
				t.Errorf("%v and %v come back as %+v, %v", m.Date, m.ID, again, err)
			}
		} else if cursor != "" && !errors.Is(err, errMalformed) {
			t.Errorf("got %v", err)
		}
		// From any cursor on, the pages are the rest of the list.
		list := []int{1, 2, 3, 4, 5}
		offset, err := Offset(cursor)
		want := list[min(offset, len(list)):]
		var got []int
		for more := err == nil; more; more = cursor != "" {
			var items []int
			items, cursor, _ = Page(list, cursor, int(limit)+1)
			got = append(got, items...)
		}
		if err == nil && !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
