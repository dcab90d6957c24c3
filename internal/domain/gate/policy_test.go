package gate_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestCheckNamesTheFault(t *testing.T) {
	for want, p := range map[string]gate.Policy{
		`deny list: "" names no sender`:        {Deny: []string{" "}},
		`"Ada <ada@example.com>" names no`:     {Allow: []string{"Ada <ada@example.com>"}},
		`"a@example.com,b@example.com" names`:  {Deny: []string{"a@example.com,b@example.com"}},
		`"*" names no sender`:                  {Allow: []string{"*"}},
		"an entry has 5000 bytes":              {Deny: []string{strings.Repeat("a", 5000)}},
		`"mx.example.org;" names no server`:    {TrustedServers: []string{"mx.example.org;"}},
		`unknown action "drop" for hidden_tex`: {Actions: gate.Actions{HiddenText: "drop"}},
		"use flag, mask or ignore":             {Secrets: "hide"},
		"the retention is -1 days":             {RetentionDays: -1},
	} {
		if err := p.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestChangeIsCheckedAndAudited(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		deny := func(entry string, fault error) error {
			_, err := gate.Change(t.Context(), c, audit.Actor{By: audit.Local}, func(p *gate.Policy) error {
				p.Deny = append(p.Deny, entry)
				return fault
			})
			return err
		}
		if err := errors.Join(deny("Eve@example.com", nil), deny("@Example.net", nil), deny("example.net", nil)); err != nil {
			t.Fatal(err)
		}
		if deny("two words", nil) == nil || deny("example.org", errors.ErrUnsupported) == nil {
			t.Error("a bad edit gave no error")
		}
		got, err := gate.Load(t.Context(), c)
		if diff := cmp.Diff(&gate.Policy{Deny: []string{"eve@example.com", "example.net"}}, got); err != nil || diff != "" {
			t.Errorf("got error %v, and (-want +got):\n%s", err, diff)
		}
		if head, err := audit.Verify(t.Context(), c, ""); err != nil || head.Seq != 2 {
			t.Errorf("got %d audit entries and error %v, want 2", head.Seq, err)
		}
	})
}
