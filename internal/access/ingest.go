package access

import (
	"context"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/keys"
	"github.com/skein/skein/sink"
)

// ingestSource names the sightings of what comes through the API.
const ingestSource = "api"

// Ingest stores messages, each in a form that a generic webhook takes, all or none.
func (s *Session) Ingest(ctx context.Context, collection string, bodies [][]byte) (sink.Summary, error) {
	c, err := s.one(keys.Write, collection)
	if err != nil {
		return sink.Summary{}, err
	}
	batch := connectors.Batch{Stream: connectors.Stream{Collection: c.Name()}, Live: true}
	for i, body := range bodies {
		event, err := s.service.Decoder.Receive("", body)
		if err != nil {
			return sink.Summary{}, errorf(Invalid, "message %d: %v", i+1, err)
		} else if len(event.Batch.Messages) != 1 {
			return sink.Summary{}, errorf(Invalid, "message %d is not one message; send each by itself", i+1)
		}
		batch.Messages = append(batch.Messages, event.Batch.Messages...)
	}
	for i := range batch.Messages {
		batch.Messages[i].Sighting.Place = s.key.Agent
	}
	summary, err := sink.Sync(ctx, s.service.Store, sink.Source{Name: ingestSource, Writer: s.actor.By, Trace: s.actor.Trace, Connector: connectors.Only(batch)})
	if err == nil {
		s.service.Committed(&batch)
	}
	return summary, err
}
