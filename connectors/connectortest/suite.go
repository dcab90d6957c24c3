// Package connectortest checks a connector against the contract in package
// connectors.
package connectortest

import (
	"testing"

	"github.com/skein/skein/connectors"
)

// A Source is an upstream that a test has filled. The more batches it takes to
// read, the more the suite can find.
type Source struct {
	// New returns a connector to the upstream. Each Sync gets a new one, as it
	// would after a restart.
	New func() connectors.Connector
	// Want is every message in the upstream, in any order. Kind and ID are
	// required. Other fields are compared unless they are zero.
	Want []connectors.Message
	// Add puts more messages in the upstream and returns them, in the manner of
	// Want. It is nil if the upstream cannot grow.
	Add func() []connectors.Message
	// Change edits or deletes some messages in the upstream, and returns what Want
	// is then. It is nil if the connector reports no such changes.
	Change func() []connectors.Message
}

// Run checks each rule of the contract in a subtest, on a source of its own.
func Run(t *testing.T, newSource func(t *testing.T) Source) {
	t.Helper()
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) {
			source := newSource(t)
			if len(source.Want) == 0 {
				t.Fatal("Source.Want is empty; put a message in the upstream")
			}
			if err := r.check(t.Context(), source); err != nil {
				t.Error(err)
			}
		})
	}
}
