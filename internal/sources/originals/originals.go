// Package originals fetches a stored message's raw form, or an attachment's bytes, from where
// the message was seen, and makes sure that it is that very message. A [Screen] then keeps back
// what has been forgotten, masked or withheld. Start reading at [Finder.Fetch].
package originals

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

const (
	errFromExport connectors.GoneError = "it was read from an export, which has no originals; import or sync its source"
	errNoSource   connectors.GoneError = "it came through a pipe, a webhook, the API or an export without files, " +
		"or from a source that is not in the config"
)

// maxSightings bounds the files, and the other places, that are tried for one request.
const maxSightings = 20

// A Finder fetches originals. The zero Finder reaches only imported files.
type Finder struct {
	// Open returns the retriever of a configured source, or nil.
	Open func(source string) (connectors.Retriever, error)
	// Log is told why a source could not be reached. It may be nil.
	Log *slog.Logger
}

// A Request names what to fetch.
type Request struct {
	// Message is as the store has it, with its text.
	Message *model.Message
	// Attachment and MaxBytes are as in [connectors.Wanted].
	Attachment int
	MaxBytes   int64
}

// File returns the attachment that the request names.
func (r Request) File() model.Attachment { return r.Message.Attachments[r.Attachment-1] }

// What names the original in errors.
func (r Request) What() string {
	if r.Attachment > 0 {
		return "the attachment"
	}
	return "the raw message"
}

// A Failure says why one sighting did not give the original.
type Failure struct {
	Sighting model.Sighting
	// Err is a [connectors.GoneError], wraps [connectors.ErrTooLarge], or else may pass.
	Err error
}

// A NotFoundError says that no sighting gave the original.
type NotFoundError struct{ Failures []Failure }

func (*NotFoundError) Error() string { return "no source has the original" }

// Fetch tries the message's sightings in turn. If none gives the original, the error is ctx's or a [*NotFoundError].
func (f Finder) Fetch(ctx context.Context, collection store.Reader, r Request) (connectors.Original, error) {
	var failures []Failure
	sightings := toTry(r.Message.Sightings)
	for i, seen := range sightings {
		attempt, cancel := withShareOfTime(ctx, i == len(sightings)-1 || filepath.IsAbs(seen.Place))
		original, err := f.fetchFrom(attempt, collection, seen, r)
		cancel()
		if err == nil {
			return original, nil
		}
		if ctx.Err() != nil {
			return connectors.Original{}, ctx.Err()
		}
		if f.Log != nil && MayPass(err) {
			f.Log.Warn("cannot fetch a message again", "source", seen.Source, "id", r.Message.ID, "error", err)
		}
		failures = append(failures, Failure{Sighting: seen, Err: err})
	}
	return connectors.Original{}, &NotFoundError{Failures: failures}
}

// toTry puts files first, since they cost no request.
func toTry(sightings []model.Sighting) []model.Sighting {
	var inFiles, others []model.Sighting
	for _, seen := range sightings {
		if filepath.IsAbs(seen.Place) {
			inFiles = append(inFiles, seen)
		} else {
			others = append(others, seen)
		}
	}
	return append(inFiles[:min(len(inFiles), maxSightings)], others[:min(len(others), maxSightings)]...)
}

// withShareOfTime keeps a silent server from using up the time of the sightings after it.
func withShareOfTime(ctx context.Context, mayTakeAll bool) (context.Context, context.CancelFunc) {
	deadline, hasDeadline := ctx.Deadline()
	if !hasDeadline || mayTakeAll {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Until(deadline)*2/3)
}

// MayPass reports whether a failure is the source's, and says nothing of the message.
func MayPass(err error) bool {
	_, isGone := errors.AsType[connectors.GoneError](err)
	return !isGone && !errors.Is(err, connectors.ErrTooLarge)
}

func (f Finder) fetchFrom(
	ctx context.Context, collection store.Reader, seen model.Sighting, r Request,
) (connectors.Original, error) {
	if seen.FromExport {
		return connectors.Original{}, errFromExport
	}
	wanted := connectors.Wanted{
		Kind:       connectors.Kind(r.Message.Kind),
		ID:         r.Message.MessageID,
		Sighting:   connectors.Sighting{Place: seen.Place, ProviderID: seen.ProviderID, Locator: seen.Locator},
		Attachment: r.Attachment,
		MaxBytes:   r.MaxBytes,
		Matches:    r.matches,
	}
	original, err := f.retrieve(ctx, seen, cursorsOf(collection, seen.Source), wanted)
	if err != nil {
		return connectors.Original{}, err
	}
	if int64(len(original.Content)) > r.MaxBytes {
		return connectors.Original{}, connectors.ErrTooLarge
	}
	if !r.hasChecksum(original.Content) {
		return connectors.Original{}, connectors.ErrChanged
	}
	return original, nil
}

// retrieve asks the files first. An import is no source of the config, and may have the name of one.
func (f Finder) retrieve(
	ctx context.Context, seen model.Sighting, cursor connectors.CursorFunc, wanted connectors.Wanted,
) (connectors.Original, error) {
	// A key's sighting has the key's agent for a place, and that may look like a path.
	if seen.Writer != "" && seen.Writer != audit.Local && seen.Locator == "" && seen.ProviderID == "" {
		return connectors.Original{}, errNoSource
	}
	var fileErr error = errNoSource
	if filepath.IsAbs(seen.Place) {
		original, err := new(files.Connector).Retrieve(ctx, cursor, wanted)
		if err == nil || files.IsOwn(wanted.Sighting) {
			return original, err
		}
		fileErr = err
	}
	if f.Open == nil {
		return connectors.Original{}, fileErr
	}
	retriever, err := f.Open(seen.Source)
	if err != nil {
		return connectors.Original{}, err
	}
	if retriever == nil {
		return connectors.Original{}, fileErr
	}
	return retriever.Retrieve(ctx, cursor, wanted)
}

func cursorsOf(collection store.Reader, source string) connectors.CursorFunc {
	return func(ctx context.Context, stream connectors.Stream) (string, error) {
		query := store.RecordQuery{Kind: model.CursorRecord, Keys: []string{model.CursorKey(source, stream.Name)}}
		records, err := collection.Records(ctx, query)
		if err != nil || len(records) == 0 {
			return "", err
		}
		return string(records[0].Value), nil
	}
}
