package audit_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestVerifyNoticesTampering(t *testing.T) {
	edit := func(r model.Record) model.Record {
		r.Value = bytes.Replace(r.Value, []byte("local"), []byte("other"), 1)
		return r
	}
	drop := func(r model.Record) model.Record { r.Value = nil; return r }
	add := func(r model.Record) model.Record { r.Key += "1"; return r }
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		// The records are the three entries, and then the head.
		for name, tc := range map[string]struct {
			index  int
			tamper func(model.Record) model.Record
		}{"first edited": {0, edit}, "last edited": {2, edit}, "first dropped": {0, drop}, "last dropped": {2, drop}, "head dropped": {3, drop}, "one added": {2, add}} {
			c := s.NewCollection(t)
			for _, id := range []string{"a", "b", "b", "c"} {
				c.Add(graphtest.Mail(id, "secret words"))
			}
			head, err := audit.Verify(t.Context(), c, "")
			records, _ := c.Records(t.Context(), store.RecordQuery{Kind: model.AuditRecord, Scan: true})
			if err != nil || head.Seq != 3 || strings.Contains(fmt.Sprintf("%s", records), "secret") {
				t.Fatalf("Verify = %+v, %v, of %s", head, err, records)
			}
			if err := store.Put(t.Context(), c, tc.tamper(records[tc.index])); err != nil {
				t.Fatal(err)
			}
			if _, err := audit.Verify(t.Context(), c, ""); err == nil {
				t.Errorf("%s: the chain still verifies", name)
			}
		}
	})
}

func TestAKeptHashTellsARewrittenChain(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		rewritten := s.NewCollection(t)
		c.Add(graphtest.Mail("a", "a"))
		rewritten.Add(graphtest.Mail("a", "a"))
		kept, _ := audit.Verify(t.Context(), c, "")
		c.Add(graphtest.Mail("b", "b"))
		_, grownErr := audit.Verify(t.Context(), c, kept.Hash)
		if _, err := audit.Verify(t.Context(), rewritten, kept.Hash); grownErr != nil || err == nil {
			t.Errorf("the grown chain gives %v, and the rewritten one %v", grownErr, err)
		}
	})
}
