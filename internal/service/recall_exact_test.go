package service

import (
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestRecallTakesExactParts(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		session := sessionWith(newService(s), keys.Terms{}, s.NewCollection(t).Name()+"=write")
		for subject, text := range map[string]string{
			"a": "Invoice INV-2026-0418 is paid by the main office.", "b": "Invoice INV-2026-0419 is open at the office on Main Street.",
			"c": "Die Rechnungen gehen an Herrn Müller.", "d": "Mrs Kowalczyk prefers calls.",
		} {
			if _, err := session.Remember(t.Context(), "", memory.Input{Subject: subject, Text: text}); err != nil {
				t.Fatal(err)
			}
		}
		for query, want := range map[string]string{
			`"main office"`: "a", "invoice -paid": "b", "is INV-2026-0418 open?": "a", "INV-2026-0417": "", "Kowal*": "d",
			"Rechnung": "c", "Mueller": "c", "paid OR calls": "a d", "-invoice": "c d", "what kowalczyk@example.com prefers": "d",
		} {
			found, err := session.Recall(t.Context(), Request{}, memory.Query{Text: query, Keyword: true})
			if err != nil {
				t.Fatal(err)
			}
			var subjects []string
			for _, m := range found.Memories {
				subjects = append(subjects, m.Subject)
			}
			slices.Sort(subjects)
			if got := strings.Join(subjects, " "); got != want || (found.Notice != "") != (want == "") {
				t.Errorf("%s recalls %q with the notice %q, want %q", query, got, found.Notice, want)
			}
		}
	})
}
