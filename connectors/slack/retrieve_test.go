package slack

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/testkit/slacktest"
)

func TestRetrieve(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a link to another host was followed")
	}))
	defer elsewhere.Close()
	f := newFixture(t, Options{})
	root := f.workspace.Post(post{Text: "root", Files: []slacktest.File{
		{Name: "kiln.png", Type: "image/png", Content: "photo"},
		{Name: "link.png", Type: "image/png", URL: elsewhere.URL + "/link.png"},
		{Name: "large.png", Type: "image/png", Content: "more than ten bytes"},
	}})
	reply := f.workspace.Post(post{Thread: root.TS, Files: []slacktest.File{{Name: "mug.png", Type: "image/png", Content: "mug"}}})
	check := func(of post, attachment int, want string, wantErr error) {
		t.Helper()
		original, err := f.Retrieve(t.Context(), nil, connectors.Wanted{
			Sighting: connectors.Sighting{Place: of.Channel, ProviderID: of.TS}, Attachment: attachment, MaxBytes: 10,
			Matches: func(found *connectors.Message) bool { return found.ID == of.ID() },
		})
		if string(original.Content) != want || !errors.Is(err, wantErr) {
			t.Errorf("%s, attachment %d: got %q, %v; want %q, %v", of.TS, attachment, original.Content, err, want, wantErr)
		}
	}

	check(root, 1, "photo", nil)
	check(reply, 1, "mug", nil)
	check(root, 0, "", connectors.ErrNoRawForm)
	check(root, 2, "", errNotHosted)
	check(root, 3, "", connectors.ErrTooLarge)
	f.answer("kiln.png", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, http.StatusFound) })
	wanted := connectors.Wanted{Sighting: connectors.Sighting{Place: root.Channel, ProviderID: root.TS}, Attachment: 1, MaxBytes: 100}
	wanted.Matches = func(*connectors.Message) bool { return true }
	if _, err := f.Retrieve(t.Context(), nil, wanted); err == nil {
		t.Error("a redirect to another host gave a file")
	}
	f.answer("kiln.png", signInPage)
	if _, err := f.Retrieve(t.Context(), nil, wanted); !errors.Is(err, errNoAccess) {
		t.Errorf("a sign-in page gives %v", err)
	}
	f.workspace.DeleteFiles(root)
	check(root, 1, "", connectors.ErrRemoved)
	f.workspace.Delete(reply)
	check(reply, 1, "", connectors.ErrRemoved)
}
