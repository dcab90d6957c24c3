package forget_test

import (
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestAForgottenPersonLeavesReplyTo(t *testing.T) {
	const ada = "ada@example.com"
	form := func(reader int) connectors.Message {
		m := letter("form", 2, "form", "A new request has come in.")
		m.Digest = "the same bytes"
		m.Reader = reader
		if reader > 2 {
			m.ReplyTo = []connectors.Address{{Address: ada}}
		}
		return m
	}
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		for _, firstReader := range []int{2, 3} { // Reader 2 dropped Reply-To, so the forget cannot list it.
			s := newSite(t, store)
			s.sync("mail", "1", letter("hers", 1, "ada", "Hello there."), form(firstReader))
			s.run(s.prepare(forget.Target{Type: "person", ID: ada, Redact: []string{forget.All}}), nil)
			s.lacks(ada)
			s.sync("mail", "2", form(4))
			s.lacks(ada)
		}
	})
}
