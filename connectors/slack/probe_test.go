package slack

import (
	"fmt"
	"net/http"
	"testing"
)

func TestProbeNoticesATokenThatSeesNoAddresses(t *testing.T) {
	f := newFixture(t, Options{})
	f.say("Hello")
	_, warnings, err := f.Probe(t.Context())
	f.equal(err, nil)
	f.equal(len(warnings), 0)

	f.answer("users.info", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"ok":true,"user":{"id":"U0ADA","profile":{"real_name":"Ada Park"}}}`)
	})
	_, warnings, err = f.Probe(t.Context())
	f.equal(err, nil)
	f.equal(warnings, []string{"#general: " + noAddresses})
}
