package console

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
)

func TestTheViewerChoosesAZone(t *testing.T) {
	s := onSQLite(t)
	id := s.remember("acme", memory.Input{Text: "The door is blue.", Observed: time.Date(2026, 1, 5, 20, 0, 0, 0, time.UTC)})
	token := s.token(keys.Terms{}, keys.Read, "acme")

	form := url.Values{"timezone": {" Asia/Tokyo "}}
	chosen := s.send(token, http.MethodPost, root+"timezone", form, "Referer", "http://localhost/console/acme/search?q=a&cursor=x")
	cookie := s.cookieOf(chosen)
	if cookie.MaxAge <= 0 || chosen.Header().Get("Location") != "/console/acme/search?q=a" {
		t.Errorf("choosing gives %v", chosen.Header())
	}

	for _, tc := range []struct {
		zone, shown string
		knownOn5th  bool
	}{
		{cookie.Value, "6 Jan 2026, 05:00 &#43;09:00", false},
		{"-03:30", "5 Jan 2026, 16:30 -03:30", true},
		{"Nowhere", "5 Jan 2026, 20:00 UTC", true},
	} {
		get := func(page string) string {
			cookies := cookieName + "=" + token + "; " + zoneCookie + "=" + tc.zone
			return s.send(token, http.MethodGet, addressOf("acme")+page, nil, "Cookie", cookies).Body.String()
		}
		if page := get("memory?id=" + id); !strings.Contains(page, tc.shown) {
			t.Errorf("in %s the page lacks %s:\n%s", tc.zone, tc.shown, page)
		}
		if known := strings.Contains(get("memories?as_of=2026-01-05"), "blue"); known != tc.knownOn5th {
			t.Errorf("in %s, the memory is known on the 5th: %v", tc.zone, known)
		}
	}

	refused := s.send(token, http.MethodPost, root+"timezone", url.Values{"timezone": {"Berlin"}})
	if refused.Header().Get("Set-Cookie") != "" || !strings.Contains(refused.Body.String(), "Europe/Berlin") {
		t.Errorf("an unknown zone gives %d %s", refused.Code, refused.Body)
	}
}

func TestThePlotsDaysAreTheViewers(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	// The clocks changed on 29 March.
	commits := []service.Commit{
		{Time: time.Date(2026, 3, 28, 22, 30, 0, 0, time.UTC), Source: "a", Messages: 1},
		{Time: time.Date(2026, 3, 29, 22, 30, 0, 0, time.UTC), Source: "a", Messages: 2},
	}
	bars := plotOf(commits, periodOf("month"), time.Date(2026, 4, 2, 12, 0, 0, 0, berlin)).Bars
	if len(bars) != 2 || bars[0].Title != "28 Mar: 1 message from a" || bars[1].Title != "30 Mar: 2 messages from a" {
		t.Errorf("bars = %+v", bars)
	}
}

func TestChoosingAZoneInChromium(t *testing.T) {
	t.Parallel()
	s := onSQLite(t)
	id := s.remember("acme", memory.Input{Text: "The door is blue.", Observed: time.Date(2026, 1, 5, 20, 0, 0, 0, time.UTC)})
	_, secret := s.key(keys.Terms{}, keys.Read, "acme")
	b := s.browse()
	b.open(200, addressOf("acme")+"memory?id="+id)
	b.enter(200, "key", secret)
	b.do(b.click(".zone summary"))
	b.inspect("zone")
	b.enter(200, "timezone", "+05:30")
	b.shows("time", "6 Jan 2026, 01:30 +05:30")

	b.follow(".account button")
	b.enter(200, "key", secret)
	b.shows(".zone summary", "Time zone: +05:30")
}
