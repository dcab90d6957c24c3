package agentmail

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
	fake "github.com/skein/skein/internal/testkit/agentmailtest"
)

func TestRunsGetThroughFrequentFailures(t *testing.T) {
	faults := []fake.Fault{{Status: 429, RetryAfter: "1"}, {Status: 429}, {Status: 500}, {Status: 503}}
	random := rand.New(rand.NewPCG(1, 2))
	for name, fails := range map[string]func(n int) bool{
		"every third": func(n int) bool { return n%3 == 0 },
		"two in five": func(int) bool { return random.IntN(5) < 2 },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, Options{})
			old := fill(f.Server, 2*pageSize+10)
			bodies := 0
			f.Fail(func(r fake.Request) fake.Fault {
				if fails(r.N) {
					return faults[r.N%len(faults)]
				}
				if r.Route == fake.GetMessage {
					bodies++
				}
				return fake.Fault{}
			})
			for turns, more := 0, true; more; turns++ {
				turn, err := f.turn()
				more = turn.More || err != nil
				if connectors.IsPermanent(err) || turns > 1000 {
					t.Fatalf("turn %d: %v", turns, err)
				}
				f.restart(Options{Inboxes: []string{bot}}) // The cursor alone must carry the progress.
			}
			f.holds(old...)
			if bodies != len(old) {
				t.Errorf("%d bodies were fetched for %d mails", bodies, len(old))
			}
		})
	}
}

func TestInboxListGetsThroughFailures(t *testing.T) {
	f := newFixture(t, Options{})
	for n := range 300 {
		f.AddInbox(fmt.Sprint(n), "default")
	}
	f.failIf(fake.Fault{Status: 429}, func(r fake.Request) bool { return r.N%2 == 0 })
	for try := range 20 {
		if try == 2 {
			f.Expire()
		}
		if parts, err := f.c.Parts(t.Context(), f.cursor, f.emit); err == nil {
			if len(parts) != 300 {
				t.Errorf("%d parts", len(parts))
			}
			return
		}
	}
	t.Error("the list never ends")
}

func TestErrorsAreClassed(t *testing.T) {
	tests := []struct {
		fault     fake.Fault
		permanent bool
		delay     time.Duration
		text      string
	}{
		{fake.Fault{Status: 429, RetryAfter: "7"}, false, 7 * time.Second, "429"},
		{fake.Fault{Status: 429}, false, 0, "429"},
		{fake.Fault{Status: 503, RetryAfter: time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)}, false, time.Hour, "503"},
		{fake.Fault{Status: 502, Body: "<html>\n" + fake.Key}, false, 0, "502"},
		{fake.Fault{Status: 409}, false, 0, "409"},
		{fake.Fault{Status: 200, Body: "<html>"}, false, 0, "malformed"},
		{fake.Fault{Status: 401, Body: `{"message":"` + fake.Key + `"}`}, true, 0, "check the API key"},
		{fake.Fault{Status: 403, Body: `{"message":"Forbidden"}`}, true, 0, "check the API key"},
		{fake.Fault{Status: 403}, true, 0, "message_read"},
	}
	for _, tt := range tests {
		f := newFixture(t, Options{})
		f.Fail(func(fake.Request) fake.Fault { return tt.fault })
		_, turnErr := f.turn()
		for _, err := range []error{f.trySync(), turnErr} {
			text := fmt.Sprint(err)
			delay := connectors.RetryDelay(err)
			if connectors.IsPermanent(err) != tt.permanent || delay > tt.delay || delay < tt.delay*9/10 ||
				!strings.Contains(text, tt.text) || strings.Contains(text, fake.Key) || strings.Contains(text, "\n") {
				t.Errorf("%+v: got %q, permanent %t, delay %v", tt.fault, text, connectors.IsPermanent(err), delay)
			}
		}
	}
}

func TestThrottlingEndsAPass(t *testing.T) {
	f := newFixture(t, Options{})
	fill(f.Server, pageSize)
	f.failIf(fake.Fault{Status: 429}, func(r fake.Request) bool { return r.Route == fake.GetMessage })
	if _, err := f.turn(); err == nil || f.Count(fake.GetMessage) > parallelFetches {
		t.Errorf("got error %v after %d requests", err, f.Count(fake.GetMessage))
	}
}

func TestUnreadableMailIsRejectedOnce(t *testing.T) {
	for _, fault := range []fake.Fault{{Status: 404}, {Status: 200, Body: `{"text":`}, {Status: 200, Body: `[]`}} {
		f := newFixture(t, Options{})
		f.Add(note("good"))
		f.Add(note("bad"))
		f.failIf(fault, func(r fake.Request) bool { return r.Message == id("bad") })
		f.sync()
		f.sync()
		f.holds("good")
		if len(f.rejects) != 1 || !strings.Contains(f.rejects[0].Place, id("bad")) {
			t.Errorf("%+v: the rejects are %q", fault, f.rejects)
		}

		f.Fail(nil)
		f.restart(Options{Reconcile: time.Nanosecond})
		f.sync()
		f.holds("good", "bad")
	}
}

func TestFailingMailIsOwedButBlocksNothing(t *testing.T) {
	f := newFixture(t, Options{})
	old := fill(f.Server, pageSize+20)
	f.failIf(fake.Fault{Status: 500}, func(r fake.Request) bool { return r.Message == id(old[1]) })
	for range 4 {
		if f.trySync() == nil {
			t.Fatal("the failure was hidden")
		}
	}
	f.Add(note("new"))
	_ = f.trySync()
	f.holds(append([]string{"new", old[0]}, old[2:]...)...)
	f.Fail(nil)
	f.sync()
	f.holds(append(old, "new")...)
}

func TestBadPageToken(t *testing.T) {
	f := newFixture(t, Options{})
	old := fill(f.Server, pageSize+20)
	if _, err := f.turn(); err != nil {
		t.Fatal(err)
	}
	f.Expire()
	f.sync()
	f.holds(old...)
	f.requests(fake.GetMessage, len(old))

	f.restart(Options{Reconcile: time.Nanosecond})
	f.failIf(fake.Fault{Status: 400}, func(r fake.Request) bool { return r.PageToken != "" })
	if err := f.trySync(); err == nil || connectors.IsPermanent(err) {
		t.Errorf("with every token refused, got error %v", err)
	}
}

func TestBadOptions(t *testing.T) {
	for want, o := range map[string]Options{
		"copy it again":       {APIKey: "am_SECRET\nx"},
		"base URL":            {BaseURL: "https://user:SECRET@example.com"},
		"want one like https": {BaseURL: "example.com/v0"},
		"is empty":            {Inboxes: []string{""}},
		"placeholder":         {Collection: "{agent}"},
		"take {pod} out":      {Collection: "{pod}"},
		"turn it off":         {WebSocket: true},
		"positive":            {Reconcile: -1},
	} {
		if _, err := New(o); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestUnreadableCursorIsReportedAndLosesNothing(t *testing.T) {
	f := newFixture(t, Options{})
	f.Add(note("old"))
	f.sync()
	f.Add(note("new"))
	for stream := range f.cursors {
		f.cursors[stream] = `{"step":-1}`
	}
	f.sync()
	f.sync()
	f.holds("old", "new")
	if len(f.rejects) != 1 || f.rejects[0].Cause != checkpoint.Unreadable {
		t.Errorf("the rejects are %q", f.rejects)
	}
}
