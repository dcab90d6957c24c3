package provider_test

import "testing"

func TestMPNetMatchesItsReference(t *testing.T) {
	matchReference(t, fetch(t, "sentence-transformers/all-mpnet-base-v2"), "mpnet.json")
}
