package originals

import (
	"bytes"
	"context"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/mail"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/domain/tombstone"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/filetext"
	"github.com/skein/skein/internal/text/fingerprint"
)

// An original still has the words that were forgotten, masked or withheld. It cannot be edited
// and stay the original, so it is refused whole.

// The reasons to refuse.
const (
	hasForgotten = "words that have been forgotten"
	hasMasked    = "a secret that the collection's policy masks"
	hasWithheld  = "instructions aimed at an agent, or hidden text, which the gate withholds"
	hasHeld      = "a document that is held"
)

// maxScreened is how much of a plain file's text is screened, as when an attachment is read.
const maxScreened = 4 << 20

// A Screen decides whether a reader may have an original. A refusal is a [usererr.Forbidden] with the reason.
type Screen struct {
	Request
	Store      *store.Handle
	Collection store.Collection
	// ForAgent is false for the operator, from whom the gate withholds nothing.
	ForAgent bool
	// Narrowed says that the reader must not learn who else got a mail.
	Narrowed bool
}

// Pass returns a fetched original's content, as far as the reader may have it. Call [Screen.CheckStored] first.
func (s Screen) Pass(ctx context.Context, original connectors.Original) ([]byte, error) {
	if err := s.checkFetched(ctx, original); err != nil {
		return nil, err
	}
	if s.Narrowed && s.Attachment == 0 && s.Message.Kind == model.Email {
		return mail.WithoutPrivateFields(original.Content)
	}
	return original.Content, nil
}

// refuse returns nil for no reason.
func (s Screen) refuse(reason string) error {
	if reason == "" {
		return nil
	}
	return usererr.Errorf(usererr.Forbidden, "%s is not handed over, since it has %s; read the stored text instead", s.What(), reason)
}

// CheckStored refuses what the stored message shows to be edited.
func (s Screen) CheckStored() error {
	if s.Attachment == 0 {
		return s.refuse(s.editOf(s.Message))
	}
	a := s.File()
	switch {
	case tombstone.IsFileRedacted(s.Message, a):
		return s.refuse(hasForgotten)
	case gate.IsFileMasked(s.Message, a):
		return s.refuse(hasMasked)
	case gate.IsFileWithheld(s.Message, a) && s.ForAgent:
		return s.refuse(hasWithheld)
	}
	// A file whose text was not read may repeat the message's, as an attached mail or winmail.dat does.
	if reason := s.editOf(s.Message); reason != "" && a.Digest == "" && !isMedia(a.Type) {
		return usererr.Errorf(usererr.Forbidden,
			"the attachment is not handed over, since its message has %s, and Skein cannot tell whether the file repeats that", reason)
	}
	return nil
}

func isMedia(mediaType string) bool {
	family, _, _ := strings.Cut(mediaType, "/")
	return family == "image" || family == "audio" || family == "video"
}

// editOf says what the reader does not see of a message, or "".
func (s Screen) editOf(m *model.Message) string {
	switch {
	case tombstone.IsRedacted(m):
		return hasForgotten
	case gate.IsMasked(m):
		return hasMasked
	case gate.IsWithheld(m) && s.ForAgent:
		return hasWithheld
	}
	return ""
}

// A screening checks an original for what the stored message cannot show: a recipient who was
// forgotten, and text that was never read.
type screening struct {
	Screen
	policy    *gate.Policy
	forgotten *tombstone.Set
}

func (s Screen) checkFetched(ctx context.Context, original connectors.Original) error {
	policy, err := gate.Load(ctx, s.Collection)
	if err != nil {
		return err
	}
	forgotten, err := tombstone.Open(ctx, s.Store, s.Collection.Name(), s.Collection)
	if err != nil {
		return err
	}
	checks := screening{Screen: s, policy: policy, forgotten: forgotten}
	if original.Document != "" {
		if err := checks.checkDocument(ctx, original.Document); err != nil {
			return err
		}
	}
	switch {
	case s.Attachment > 0 && s.File().Digest == "":
		a := s.File()
		return checks.checkUnreadFile(ctx, connectors.Attachment{Name: a.Name, Type: a.Type, Content: original.Content})
	case s.Attachment == 0 && s.Message.Kind == model.Email:
		return checks.checkMail(ctx, original.Content)
	}
	return nil
}

// checkDocument refuses a chat's file that is also a document, if that document would be refused.
func (s screening) checkDocument(ctx context.Context, name string) error {
	ids := []model.ID{model.NamespaceOf(s.Collection.Name()).Message(model.Document, name)}
	held, err := heldstore.InFamilies(ctx, s.Collection, ids)
	if err != nil {
		return err
	}
	if len(held) > 0 {
		return s.refuse(hasHeld)
	}
	stored, err := s.Collection.Messages(ctx, store.Selection{IDs: ids, Bodies: true})
	if err != nil {
		return err
	}
	if len(stored) > 0 {
		return s.refuse(s.editOf(stored[0]))
	}
	document := &model.Message{Kind: model.Document, MessageID: name}
	document.Editable = true
	return s.checkNotForgotten(ctx, document)
}

func (s screening) checkNotForgotten(ctx context.Context, m *model.Message) error {
	if err := s.forgotten.LoadFor(ctx, []*model.Message{m}); err != nil {
		return err
	}
	if s.forgotten.KeepsOut(m) != tombstone.NotRefused {
		return s.refuse(hasForgotten)
	}
	return nil
}

// checkNotRedacted refuses a message that would lose words if it were stored now. It changes m.
func (s screening) checkNotRedacted(ctx context.Context, m *model.Message) error {
	if s.forgotten.Empty() {
		return nil
	}
	lost, err := s.forgotten.Redact(ctx, []*model.Message{m}, nil)
	if err != nil {
		return err
	}
	if len(lost[0]) > 0 {
		return s.refuse(hasForgotten)
	}
	return nil
}

func (s screening) checkMail(ctx context.Context, raw []byte) error {
	read, err := mail.Read(raw, s.Message.Date)
	if err != nil {
		return err
	}
	if err := s.checkNotRedacted(ctx, reread(s.Message, &read)); err != nil {
		return err
	}
	if read.Digest != s.Message.Digest { // The gate has seen another copy.
		unseen := read.Text
		if unseen == s.Message.Text {
			unseen = ""
		}
		if err := s.checkText(unseen, read.Hidden); err != nil {
			return err
		}
	}
	if len(read.Attachments) == 0 {
		return nil
	}
	for number, a := range mail.Attachments(raw) {
		if s.wasRead(number, a) {
			continue
		}
		if err := s.checkUnreadFile(ctx, a); err != nil {
			return err
		}
	}
	return nil
}

// wasRead reports whether the stored message has the text of a file in its raw form.
func (s screening) wasRead(number int, a connectors.Attachment) bool {
	stored := s.Message.Attachments
	return number <= len(stored) && stored[number-1].Name == a.Name && stored[number-1].Digest != ""
}

func (s screening) checkUnreadFile(ctx context.Context, a connectors.Attachment) error {
	isMail := strings.HasPrefix(a.Type, "message/") || strings.EqualFold(path.Ext(a.Name), ".eml")
	switch {
	case isMail:
		return s.checkAttachedMail(ctx, a.Content)
	case filetext.Supported(a.Name, a.Type):
		text, _ := filetext.Text(ctx, a.Name, a.Type, a.Content) // What cannot be read cannot be screened.
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return s.checkFileText(ctx, a, text)
	case IsPlainText(a.Content):
		return s.checkFileText(ctx, a, string(a.Content[:min(len(a.Content), maxScreened)]))
	}
	return nil
}

// checkFileText treats a file's text as if it had been stored with the message.
func (s screening) checkFileText(ctx context.Context, a connectors.Attachment, text string) error {
	m := *s.Message
	m.Attached = nil
	digest := m.Attach(text)
	m.Attachments = []model.Attachment{{Name: a.Name, Type: a.Type, Digest: digest}}
	if err := s.checkNotRedacted(ctx, &m); err != nil {
		return err
	}
	return s.checkText(text, "")
}

// IsPlainText reports whether a file is text in UTF-8.
func IsPlainText(content []byte) bool { return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 }

func (s screening) checkAttachedMail(ctx context.Context, raw []byte) error {
	read, err := mail.Read(raw, time.Time{})
	if err != nil {
		return nil //nolint:nilerr // It has no text to screen.
	}
	attached := reread(&model.Message{Kind: model.Email, MessageID: read.ID}, &read)
	attached.Fingerprint = fingerprint.Of(attached)
	if err := s.checkNotForgotten(ctx, attached); err != nil {
		return err
	}
	if strings.Contains(s.Message.Text, read.Text) { // The gate has read it as a part of its message.
		return nil
	}
	return s.checkText(read.Subject+"\n"+read.Text, read.Hidden)
}

// checkText applies the policy to text that the gate has not seen. The operator reads held text anyway,
// and an admin's release holds for the whole message.
func (s screening) checkText(text, hidden string) error {
	if s.policy.WouldMask(text) {
		return s.refuse(hasMasked)
	}
	if s.ForAgent && !s.Message.Released && s.policy.WouldHold(text, hidden) {
		return s.refuse(hasWithheld)
	}
	return nil
}
