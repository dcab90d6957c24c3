package console

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/userdate"
)

const (
	zoneCookie = "skein_timezone"
	// zoneCookieLife is the longest that browsers allow.
	zoneCookieLife = 400 * 24 * time.Hour
)

// suggestedZones are offered as the viewer types. Any other zone works too.
var suggestedZones = strings.Fields(`UTC
	Africa/Cairo Africa/Johannesburg Africa/Lagos Africa/Nairobi
	America/Bogota America/Chicago America/Denver America/Los_Angeles America/Mexico_City America/New_York
	America/Sao_Paulo America/Toronto
	Asia/Dubai Asia/Jakarta Asia/Karachi Asia/Kolkata Asia/Seoul Asia/Shanghai Asia/Singapore Asia/Tokyo
	Australia/Perth Australia/Sydney
	Europe/Athens Europe/Berlin Europe/Istanbul Europe/London Europe/Madrid Europe/Moscow Europe/Paris
	Pacific/Auckland Pacific/Honolulu`)

// zoneOf returns the zone that the viewer has chosen, or else UTC. Each page names its zone.
func zoneOf(r *http.Request) *time.Location {
	cookie, err := r.Cookie(zoneCookie)
	if err != nil {
		return time.UTC
	}
	zone, err := userdate.Zone(cookie.Value)
	if err != nil {
		return time.UTC
	}
	return zone
}

// chooseZone has the browser remember a zone, also after signing out, and leads back to the page that it was on.
func (s *server) chooseZone(w http.ResponseWriter, r *http.Request) {
	zone, err := userdate.Zone(strings.TrimSpace(r.PostForm.Get("timezone")))
	if err != nil {
		s.renderError(w, err)
		return
	}
	cookie := newCookie(r, zoneCookie, zone.String())
	cookie.MaxAge = int(zoneCookieLife.Seconds())
	http.SetCookie(w, cookie)
	http.Redirect(w, r, referringPage(r), http.StatusSeeOther)
}

// referringPage leaves out the page's cursors, since the dates of its query may now mean other instants.
func referringPage(r *http.Request) string {
	page, err := url.Parse(r.Referer())
	if err != nil {
		return root
	}
	query := page.Query()
	query.Del("cursor")
	page.RawQuery = query.Encode()
	return consolePage(page.RequestURI())
}
