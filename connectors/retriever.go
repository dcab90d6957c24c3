package connectors

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
)

// A Retriever is a connector that can fetch a message's raw form or an attachment's bytes again.
// Skein stores neither, and asks for them when a user does.
type Retriever interface {
	// Retrieve looks for the wanted message where it was seen, and changes nothing there. It returns
	// the first message for which wanted.Matches is true, since a place or an id may have been reused.
	//
	// If asking again will not help, the error is a [GoneError] or wraps [ErrTooLarge]. Skein then tries
	// the message's other sightings. cursor reads the source's cursors in the message's collection.
	// Retrieve is safe for concurrent use, and may be called on a connector that has never synced.
	Retrieve(ctx context.Context, cursor CursorFunc, wanted Wanted) (Original, error)
}

// Wanted names the raw form of a stored message, or one of its attachments.
type Wanted struct {
	Kind Kind
	ID   string
	// Sighting has the Place, ProviderID and Locator that a source of this name has emitted.
	Sighting Sighting
	// Attachment counts the message's Attachments from 1. Zero asks for the raw form:
	// a mail as RFC 5322, or a document's file.
	Attachment int
	// MaxBytes is the most content that the caller takes.
	MaxBytes int64
	// Matches reports whether a message, read as Sync would read it, is the stored one.
	// It does not look at the Content of attachments.
	Matches func(*Message) bool
}

// An Original is what a [Retriever] has found.
type Original struct {
	// Content is the raw form, or the attachment without any transfer encoding.
	Content []byte
	// Document is the ID under which the source may also have emitted this file as a document.
	// If that document is held or forgotten, Skein does not hand the file over.
	Document string
}

// A GoneError says why something cannot be fetched from where it was seen. Any key's holder may
// read it, so it has no path, host, account or words of a server.
type GoneError string

func (e GoneError) Error() string { return string(e) }

// The usual reasons.
const (
	ErrRemoved   GoneError = "it has been moved or deleted"
	ErrChanged   GoneError = "what is there now differs from what was stored"
	ErrNoContent GoneError = "the source has the attachment's name, but not its content"
	ErrNoRawForm GoneError = "the source has no raw form of it"
)

// ErrTooLarge says that the content is longer than [Wanted.MaxBytes].
var ErrTooLarge = errors.New("larger than the limit")

// Found returns content as an Original, or [ErrTooLarge].
func (w Wanted) Found(content []byte) (Original, error) {
	if int64(len(content)) > w.MaxBytes {
		return Original{}, fmt.Errorf("%d bytes: %w", len(content), ErrTooLarge)
	}
	return Original{Content: content}, nil
}

// Checksum returns the value of [Attachment.Checksum] for a file's bytes.
func Checksum(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:12])
}
