package connectortest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/mail"
)

// maxRetrievals is how many sightings the rule on retrieval tries.
const maxRetrievals = 20

// retrievesWhatItEmitted holds for a connector that is a [connectors.Retriever].
func retrievesWhatItEmitted(ctx context.Context, source Source) error {
	retriever, ok := source.New().(connectors.Retriever)
	if !ok {
		return nil
	}
	s := newStore()
	synced, err := catchUp(ctx, source, s)
	if err != nil {
		return err
	}
	if synced.resumable == 0 { // A pipe cannot be read again.
		return nil
	}
	// Those with attachments come first.
	keys := slices.SortedFunc(maps.Keys(s.sightings), func(a, b sightingKey) int {
		return len(s.sightings[b].Attachments) - len(s.sightings[a].Attachments)
	})
	for _, key := range keys[:min(len(keys), maxRetrievals)] {
		m := s.sightings[key].Message
		cursor := func(ctx context.Context, stream connectors.Stream) (string, error) {
			stream.Collection = key.collection
			return s.cursors[stream], ctx.Err()
		}
		retrieve := func(wanted connectors.Wanted) ([]byte, error) {
			original, err := retriever.Retrieve(ctx, cursor, wanted)
			return original.Content, err
		}
		for number := range len(m.Attachments) + 1 {
			if err := checkRetrieval(retrieve, &m, number); err != nil {
				return fmt.Errorf("retrieve %s %q, attachment %d: %w", m.Kind, m.ID, number, err)
			}
		}
	}
	return nil
}

func checkRetrieval(retrieve func(connectors.Wanted) ([]byte, error), m *connectors.Message, number int) error {
	matched := false
	wanted := connectors.Wanted{Kind: m.Kind, ID: m.ID, Sighting: m.Sighting, Attachment: number, MaxBytes: mail.MaxSize}
	wanted.Matches = func(found *connectors.Message) bool {
		same := found.ID == m.ID && len(found.Attachments) == len(m.Attachments)
		matched = matched || same
		return same
	}
	content, err := retrieve(wanted)
	if isGone(err) && mayBeMissing(m, number) {
		return nil
	}
	if err != nil {
		return err
	}
	if !matched {
		return errors.New("it returned content without a message for which Matches was true")
	}
	if err := checkContent(content, m, number); err != nil {
		return err
	}

	if len(content) > 0 {
		small := wanted
		small.MaxBytes = int64(len(content)) - 1
		if _, err := retrieve(small); !errors.Is(err, connectors.ErrTooLarge) {
			return fmt.Errorf("with too low a MaxBytes the error is %q, not ErrTooLarge", fmt.Sprint(err))
		}
	}
	wanted.Matches = func(*connectors.Message) bool { return false }
	if _, err := retrieve(wanted); !isGone(err) {
		return fmt.Errorf("if no message matches, the error is %q, not a GoneError", fmt.Sprint(err))
	}
	return nil
}

func isGone(err error) bool {
	_, ok := errors.AsType[connectors.GoneError](err)
	return ok
}

// mayBeMissing reports whether a source may lack the content. It has shown that it has the raw
// form of a mail that it does not own, and the bytes of an attachment that it gave a checksum.
func mayBeMissing(m *connectors.Message, number int) bool {
	if number == 0 {
		return m.Editable || m.Kind != connectors.Email
	}
	return m.Attachments[number-1].Checksum == ""
}

func checkContent(content []byte, m *connectors.Message, number int) error {
	if number > 0 {
		checksum := m.Attachments[number-1].Checksum
		if checksum != "" && !mail.HasChecksum(content, checksum) {
			return errors.New("the content does not have the attachment's Checksum")
		}
		return nil
	}
	if m.Kind != connectors.Email {
		return nil
	}
	if id := mail.ID(content); id != m.ID && !mail.IsMadeUpID(id) {
		return fmt.Errorf("the raw form has the Message-ID %q", id)
	}
	return nil
}
