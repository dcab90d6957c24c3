package agentmail

import (
	"errors"
	"testing"

	"github.com/skein/skein/connectors"
	fake "github.com/skein/skein/internal/testkit/agentmailtest"
)

// The fake refuses a download that comes with the API key.
func TestRetrieve(t *testing.T) {
	f := newFixture(t, Options{})
	m := note("a")
	m.Raw = "Message-ID: " + m.ID + "\r\n\r\nAs it was sent."
	m.Attachments = []fake.Attachment{
		{Name: "smime.p7s", Type: "application/pkcs7-signature", Size: 3, Content: []byte("sig")},
		{Name: "kiln.png", Type: "image/png", Size: 5, Content: []byte("photo")},
		{Name: "lost.png", Type: "image/png", Size: 5},
	}
	f.Add(m)
	swapped := note("swapped")
	swapped.Raw = m.Raw
	f.Add(swapped)
	check := func(of fake.Message, attachment int, want string, wantErr error) {
		t.Helper()
		original, err := f.c.Retrieve(t.Context(), nil, connectors.Wanted{
			Sighting: connectors.Sighting{Place: of.Inbox, ProviderID: of.ID}, Attachment: attachment, MaxBytes: 100,
			Matches: func(found *connectors.Message) bool { return found.Text == of.Text },
		})
		if string(original.Content) != want || !errors.Is(err, wantErr) {
			t.Errorf("%s, attachment %d: got %q, %v; want %q, %v", of.ID, attachment, original.Content, err, want, wantErr)
		}
	}

	check(m, 0, m.Raw, nil)
	check(m, 1, "photo", nil)
	check(m, 2, "", connectors.ErrRemoved)
	check(swapped, 0, "", connectors.ErrChanged)
	f.Label(m.Inbox, m.ID, "spam")
	check(m, 1, "", errWithheld)
	f.Delete(m.Inbox, m.ID)
	check(m, 0, "", connectors.ErrRemoved)
	f.restart(Options{Inboxes: []string{"other@example.com"}})
	check(swapped, 0, "", errNotChosen)
}
