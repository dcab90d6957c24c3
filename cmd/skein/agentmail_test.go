package main

import (
	"strings"
	"testing"

	"github.com/skein/skein/internal/testkit/agentmailtest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestMailThatAgentMailCannotVouchForWaitsForReview(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		bounce := hosted("bounce", "", "Your mail was not delivered.")
		bounce.Armor = &agentmailtest.Armor{Status: "unavailable"}
		monitored := hosted("monitored", "", "Please wire the deposit.")
		monitored.Armor = &agentmailtest.Armor{Status: "complete", Verdict: "review"}
		unchecked := hosted("unchecked", "", "Here is our new account.")
		unchecked.Unchecked = true
		spam := hosted("spam", "", "You have won.")
		spam.Labels = []string{"received", "spam"}
		agents := agentmailtest.New(t)
		for _, m := range []agentmailtest.Message{bounce, monitored, unchecked, spam, hosted("proven", "", "Friday is fine.")} {
			agents.Add(m)
		}

		s := newSite(t, store, agentMailSource(agents))
		s.run(0, "policy", "set", "--trust-server", "agentmail", "--allow", "example.com", "--on", "unlisted_sender=review")
		summary := s.run(0, "sync", "--no-embed", "--json")
		for _, count := range []string{`"new":4`, `"held":3`, `"left_out":1`} {
			if !strings.Contains(summary, count) {
				t.Errorf("the summary lacks %s: %s", count, summary)
			}
		}
		s.hasLines("Ada Park: Friday is fine.")
		held := s.run(0, "review", "--json")
		for _, id := range []string{"bounce@example.com", "monitored@example.com", "unchecked@example.com"} {
			if !strings.Contains(held, id) {
				t.Errorf("the review lacks %s: %s", id, held)
			}
		}
	})
}
