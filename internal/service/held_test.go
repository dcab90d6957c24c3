package service

import (
	"strings"
	"testing"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestAMemoryOnHeldMailIsToldWhichSourceIsHeld(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		spam := graphtest.Mail("spam", "You have won.")
		spam.Verdict = "spam"
		c.Add(graphtest.Mail("fine", "The lease."), spam)
		session := sessionWith(newService(s), keys.Terms{}, c.Name()+"=write")
		_, err := session.Remember(t.Context(), "", memory.Input{Text: "A fact.", Sources: []string{"fine", "spam"}})
		if outcome(err) != "not found" || !strings.HasPrefix(err.Error(), `the source "spam": that message has arrived but is held`) {
			t.Errorf("got %v", err)
		}
	})
}
