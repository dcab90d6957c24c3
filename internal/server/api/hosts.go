package api

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Hosts are the names under which the daemon is reached, besides localhost and IP
// addresses. Refusing others keeps a web page from reaching it by DNS rebinding.
type Hosts []string

// Check refuses a request to another name, or from a page of another origin.
func (h Hosts) Check(r *http.Request) error {
	name := (&url.URL{Host: r.Host}).Hostname()
	if _, err := netip.ParseAddr(name); err != nil && name != "localhost" && !h.has(name) {
		return errors.New("the daemon does not answer to this Host; add the name to hosts in its config")
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if u, err := url.Parse(origin); err != nil || u.Host != r.Host && !h.has(u.Hostname()) {
			return errors.New("pages of another Origin may not call the daemon; call it from a server")
		}
	}
	return nil
}

func (h Hosts) has(name string) bool {
	return slices.ContainsFunc(h, func(host string) bool { return strings.EqualFold(host, name) })
}
