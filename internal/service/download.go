package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/sources/originals"
	"github.com/skein/skein/internal/store"
)

// The sizes of the largest file that a key and the operator may download.
const (
	MaxDownload         = 64 << 20
	MaxOperatorDownload = 256 << 20
)

// A Download names a message's raw form, or one of its attachments.
type Download struct {
	// ID is the message's id or message_id.
	ID string
	// Attachment is a number from 1, or a name. Empty means the raw form.
	Attachment string
	// MaxBytes, if set, lowers the session's limit.
	MaxBytes int64
}

// A File is what was downloaded. The caller closes it once the content is passed on.
type File struct {
	Collection string
	Message    model.ID
	// Attachment counts from 1, and is 0 for the raw form.
	Attachment int
	// Name is the sender's, made safe to use on any file system.
	Name string
	// Type is the media type that the sender claims. Never let a browser act on it.
	Type    string
	Content []byte

	release func()
}

// Close makes room for another download.
func (f *File) Close() { f.release() }

// IsText reports whether the file is plain text in UTF-8.
func (f *File) IsText() bool { return originals.IsPlainText(f.Content) }

// Download fetches a message's raw form, or an attachment, from where the message was seen.
func (s *Session) Download(ctx context.Context, r Request, asked Download) (*File, error) {
	d, err := s.newDownload(ctx, r, asked)
	if err != nil {
		return nil, err
	}
	if err := d.CheckStored(); err != nil {
		return nil, err
	}
	// The stored size spares the fetch. The bytes are measured too, since a source may state a wrong one.
	if d.Attachment > 0 && d.File().Size > d.MaxBytes {
		return nil, d.tooLarge()
	}
	release, err := s.awaitDownloadSlot(ctx)
	if err != nil {
		return nil, err
	}
	content, err := d.fetch(ctx)
	if err == nil {
		err = s.logRead(d.action(), Shown{d.Collection.Name(): {d.Message.ID}})
	}
	if err != nil {
		release()
		return nil, err
	}
	name, mediaType := d.describe()
	return &File{
		Collection: d.Collection.Name(), Message: d.Message.ID, Attachment: d.Attachment,
		Name: name, Type: mediaType, Content: content, release: release,
	}, nil
}

// A download is one call of [Session.Download], for a message that the session may read.
type download struct {
	originals.Screen
	session *Session
}

func (s *Session) newDownload(ctx context.Context, r Request, asked Download) (*download, error) {
	v, shown, err := lookUp(ctx, s, r, asked.ID, lookup.Message)
	if err != nil {
		return nil, err
	}
	d := &download{session: s, Screen: originals.Screen{Store: s.handle(), ForAgent: !s.operator, Narrowed: s.key.Only != ""}}
	d.MaxBytes = MaxDownload
	if s.operator {
		d.MaxBytes = MaxOperatorDownload
	}
	d.MaxBytes = min(d.MaxBytes, cmp.Or(asked.MaxBytes, d.MaxBytes))

	// The view has shown that the key may read the message. Verifying a copy takes all of it.
	d.Collection, err = s.handle().Collection(v.Name())
	if err != nil {
		return nil, err
	}
	whole, err := d.Collection.Messages(ctx, store.Selection{IDs: []model.ID{shown.ID}, Bodies: true, Attached: true})
	if err != nil {
		return nil, err
	}
	if len(whole) == 0 {
		return nil, usererr.New(usererr.NotFound, "the message has just been held or removed")
	}
	d.Message = whole[0]

	if asked.Attachment == "" && d.Message.Kind == model.Chat {
		return nil, usererr.New(usererr.Conflict, "a chat's line has no raw form; read its text, or ask for an attachment")
	}
	if asked.Attachment != "" {
		d.Attachment, err = numberOf(asked.Attachment, d.Message.Attachments)
	}
	return d, err
}

// numberOf returns the number of the attachment that the caller means. Its errors do not
// quote the attachments' names, which the sender chose.
func numberOf(asked string, attachments []model.Attachment) (int, error) {
	if len(attachments) == 0 {
		return 0, usererr.New(usererr.NotFound, "the message has no attachments")
	}
	number, err := strconv.Atoi(asked)
	if err == nil && 1 <= number && number <= len(attachments) {
		return number, nil
	}
	var named []int
	for i, a := range attachments {
		if a.Name == asked {
			named = append(named, i+1)
		}
	}
	switch len(named) {
	case 0:
		return 0, usererr.Errorf(usererr.NotFound, "no such attachment; give its name, or its number from 1 to %d", len(attachments))
	case 1:
		return named[0], nil
	}
	return 0, usererr.Errorf(usererr.Invalid, "several attachments have that name; give one of their numbers: %s",
		strings.Trim(fmt.Sprint(named), "[]"))
}

// action names the download in the audit log.
func (d *download) action() string {
	if d.Attachment > 0 {
		return "get attachment"
	}
	return "get raw message"
}

func (d *download) describe() (name, mediaType string) {
	switch {
	case d.Attachment > 0:
		a := d.File()
		return safeFileName(a.Name, fmt.Sprint("attachment-", d.Attachment, extensionOf(a.Type))), a.Type
	case d.Message.Kind == model.Email:
		title := strings.NewReplacer("/", " ", `\`, " ", ":", "").Replace(d.Message.Subject)
		return safeFileName(cmp.Or(safeFileName(title, ""), "message")+".eml", ""), "message/rfc822"
	}
	return safeFileName(d.Message.Subject, "document"), ""
}

// fetch returns the content, as far as the session may have it.
func (d *download) fetch(ctx context.Context) ([]byte, error) {
	original, err := d.session.service.Originals.Fetch(ctx, d.Collection, d.Request)
	if missing, ok := errors.AsType[*originals.NotFoundError](err); ok {
		return nil, d.explain(missing.Failures)
	}
	var content []byte
	if err == nil {
		content, err = d.Pass(ctx, original)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, usererr.Errorf(usererr.TooSlow,
			"%s was not fetched within %v; try again, or ask the operator, whose command line has no time limit", d.What(), Timeout)
	}
	return content, err
}

func (d *download) tooLarge() error {
	fix := "open it at its source"
	switch {
	case d.session.operator:
	case d.MaxBytes < MaxDownload:
		fix = fmt.Sprintf("the HTTP API serves up to %d MiB", MaxDownload>>20)
	default:
		fix = fmt.Sprintf("the command line fetches up to %d MiB", MaxOperatorDownload>>20)
	}
	return usererr.Errorf(usererr.Invalid, "%s is larger than the limit of %d MiB; %s", d.What(), d.MaxBytes>>20, fix)
}

// explain says why each sighting has failed. Only the operator hears of places, and of what a server said.
func (d *download) explain(failures []originals.Failure) error {
	if len(failures) == 0 {
		return usererr.Errorf(usererr.Conflict, "%s cannot be fetched again, since no source has the message any more", d.What())
	}
	kind := usererr.Conflict
	var reasons []string
	for _, f := range failures {
		if errors.Is(f.Err, connectors.ErrTooLarge) {
			return d.tooLarge()
		}
		where := f.Sighting.Source
		gone, isGone := errors.AsType[connectors.GoneError](f.Err)
		reason := string(gone)
		if !isGone {
			kind = usererr.TooSlow
			reason = "the source cannot be reached now; try again, and see the server's log"
		}
		if d.session.operator {
			where = strings.TrimSpace(where + " " + f.Sighting.Place)
			reason = f.Err.Error()
		}
		reasons = append(reasons, where+": "+reason)
	}
	return usererr.Errorf(kind, "%s cannot be fetched again (%s)", d.What(), strings.Join(model.Union(reasons, nil), "; "))
}
