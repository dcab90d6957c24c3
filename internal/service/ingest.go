package service

import (
	"context"
	"fmt"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/sources/delivery"
	"github.com/skein/skein/sink"
)

// ingestSource names the sightings of what comes through the API.
const ingestSource = "api"

// ingests goes on storing a costly message after its request has timed out. There is one for
// the whole process, because it bounds the RAM that such messages take.
var ingests delivery.Tracker[sink.Summary]

// Ingest stores messages, each in a form that a generic webhook takes. If one is
// malformed, it stores none.
func (s *Session) Ingest(ctx context.Context, collection string, bodies [][]byte) (sink.Summary, error) {
	c, err := s.oneCollection(keys.Write, collection)
	if err != nil {
		return sink.Summary{}, err
	}
	batch := connectors.Batch{Stream: connectors.Stream{Collection: c.Name()}, Live: true}
	for i, body := range bodies {
		event, err := s.service.Decoder.Receive("", body)
		if err != nil {
			return sink.Summary{}, usererr.Errorf(usererr.Invalid, "message %d: %v", i+1, err)
		}
		if len(event.Batch.Messages) != 1 {
			return sink.Summary{}, usererr.Errorf(usererr.Invalid, "message %d is not one message; send each by itself", i+1)
		}
		message := event.Batch.Messages[0]
		message.Sighting.Place = s.key.Agent
		batch.Messages = append(batch.Messages, message)
	}
	source := sink.Source{Name: ingestSource, Writer: s.actor.By, Trace: s.actor.Trace, Connector: connectors.Only(batch)}
	// The store's address tells apart the senders of two stores in one process.
	sender := fmt.Sprintf("%p %s", s.service.Store, s.actor.By)
	return ingests.Commit(ctx, sender, batch, func(ctx context.Context) (sink.Summary, error) {
		summary, err := sink.Sync(ctx, s.service.Store, source)
		if err == nil {
			s.service.Committed(&batch)
		}
		return summary, err
	})
}
