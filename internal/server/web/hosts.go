package web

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
	if !isIPAddress(name) && name != "localhost" && !h.has(name) {
		return errors.New("the daemon does not answer to this Host; add the name to hosts in its config")
	}
	if origin := r.Header.Get("Origin"); origin != "" && !h.allowsOrigin(origin, r.Host) {
		return errors.New("pages of another Origin may not call the daemon; call it from a server")
	}
	return nil
}

func (h Hosts) allowsOrigin(origin, ownHost string) bool {
	u, err := url.Parse(origin)
	return err == nil && (u.Host == ownHost || h.has(u.Hostname()))
}

func (h Hosts) has(name string) bool {
	return slices.ContainsFunc(h, func(host string) bool { return strings.EqualFold(host, name) })
}

func isIPAddress(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil
}
