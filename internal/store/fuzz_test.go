package store_test

import (
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func FuzzPackedText(f *testing.F) {
	f.Add("Yes.", "Yes.\n\n> Shall we?")
	f.Add("Yes.", string(store.PackText(model.Body{Text: "> Shall we?\nYes."})))
	f.Fuzz(func(t *testing.T, own, text string) {
		for _, body := range []model.Body{{OwnText: own, Text: text}, {OwnText: own, Text: own + text}} {
			packed := store.PackText(body)
			if got, err := store.UnpackText(own, packed); err != nil || got.Text != body.Text || got.OwnText != own {
				t.Errorf("%q comes back as %q, %v", body.Text, got.Text, err)
			}
			// Damage is an error, and never another text.
			if got, err := store.UnpackText(own, packed[:len(packed)-1]); err == nil {
				t.Errorf("when cut short, it gives %q", got.Text)
			}
		}
	})
}
