package main

import (
	"fmt"
	"testing"

	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store/audit"
)

func TestASourceThatFeedsAProvisionedCollectionIsWarnedOf(t *testing.T) {
	config := fmt.Sprintf("[sources.$files]\ntype = 'files'\npaths = [%q]\ncollection = 'customer-acme'\n", t.TempDir())
	s := newSite(t, ownStore(t), config)
	provision := &keys.Provision{Prefix: "customer-", MaxCollections: 1}
	if _, err := keys.Claim(t.Context(), s.system(), audit.Actor{By: audit.Local}, provision, "customer-acme", false); err != nil {
		t.Fatal(err)
	}
	const warning = "for which a key with the prefix"
	s.wantIn(s.run(0, "doctor"), warning)
	s.wantIn(s.run(0, "sync", "--no-embed"), warning)
	p := s.serve("--no-embed")
	p.stop()
	s.wantIn(p.log.String(), warning)
}
