package webhook

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A delivery is taken only if its headers and body are those that were signed.
func FuzzSignature(f *testing.F) {
	f.Add("Svix-Signature", "v1,bm8= v2,", "")
	f.Add("Svix-Timestamp", "+", "")
	f.Add("Webhook-Signature", "v1,", "")
	f.Add("Svix-Id", "", " ")
	f.Fuzz(func(t *testing.T, name, prefix, tail string) {
		r := signed(secret, news, 0)
		signature := r.Header.Get("Svix-Signature")
		r.Header.Set(name, prefix+r.Header.Get(name))
		r.Body = signed(secret, news+tail, 0).Body
		r.ContentLength = -1

		var intact bool
		switch http.CanonicalHeaderKey(name) {
		case "Svix-Id", "Svix-Timestamp", "Webhook-Signature":
			intact = prefix == ""
		case "Svix-Signature":
			words := strings.Fields(prefix + signature)
			intact = words[len(words)-1] == signature
		default:
			intact = true
		}
		f := newFixture(t, secret)
		intact = intact && tail == ""
		if w := f.serve(r); intact != (f.commits == 1) || f.commits == 0 && w.Code != http.StatusUnauthorized {
			t.Errorf("%v: status %d and %d commits", r.Header, w.Code, f.commits)
		}
	})
}

func FuzzForgedHeaders(f *testing.F) {
	f.Add("msg_1", "1767603600", "v1,bm8= v0=00")
	f.Fuzz(func(t *testing.T, id, timestamp, signature string) {
		const now = 1767603600
		h := http.Header{
			"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {signature},
			"X-Slack-Request-Timestamp": {timestamp}, "X-Slack-Signature": {signature},
		}
		for _, scheme := range schemes {
			headers, err := scheme.read(h, time.Unix(now, 0))
			if seconds, _ := strconv.Atoi(timestamp); err == nil && (seconds < now-300 || seconds > now+300) {
				t.Errorf("the timestamp %q passes", timestamp)
			}
			if err == nil && headers.match([]byte(news), [][]byte{[]byte(secret)}) {
				t.Errorf("%v passes without the key", h)
			}
		}
	})
}
