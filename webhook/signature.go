package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

const (
	// tolerance is how far a delivery's timestamp may be from now, either way.
	tolerance   = 5 * time.Minute
	minKeyBytes = 16
)

// A Scheme is a way of signing deliveries.
type Scheme int

const (
	// Standard is Standard Webhooks. A secret looks like "whsec_BASE64".
	Standard Scheme = iota
	// Slack is that of Slack's Events API, with the app's signing secret. A commit
	// that is too slow for Slack's 3 seconds gets a 503 within them.
	Slack
)

type scheme struct {
	key  func(secret string) ([]byte, error)
	read func(h http.Header, now time.Time) (seal, error)
	// patience, if set, ends a commit before the sender gives up.
	patience time.Duration
}

var schemes = map[Scheme]scheme{
	Standard: {key: standardKey, read: readStandard},
	Slack:    {key: slackKey, read: readSlack, patience: 2500 * time.Millisecond},
}

func (s scheme) keys(secrets []string) (keys [][]byte, _ error) {
	if len(secrets) == 0 {
		return nil, errors.New("a webhook needs a signing secret")
	}
	for i, secret := range secrets {
		key, err := s.key(secret)
		if err != nil {
			return nil, fmt.Errorf("webhook secret %d is malformed; %w", i+1, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// A seal is what the headers claim about a delivery: that one of the signatures
// spells the HMAC-SHA256 of the preamble and the body.
type seal struct {
	preamble   string
	signatures []string
	spell      func(sum []byte) string
}

// fits reports whether any of the keys made any of the seal's signatures.
func (s seal) fits(body []byte, keys [][]byte) bool {
	for _, key := range keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(s.preamble))
		mac.Write(body)
		want := []byte(s.spell(mac.Sum(nil)))
		for _, signature := range s.signatures {
			if hmac.Equal([]byte(signature), want) {
				return true
			}
		}
	}
	return false
}

func checkTimestamp(timestamp string, now time.Time) error {
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || seconds < now.Add(-tolerance).Unix() || seconds > now.Add(tolerance).Unix() {
		return fmt.Errorf("the timestamp is not Unix seconds within %v of now; check both clocks", tolerance)
	}
	return nil
}
