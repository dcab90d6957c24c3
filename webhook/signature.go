package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/skein/skein/connectors"
)

// tolerance is how far a delivery's timestamp may be from now, either way.
const tolerance = 5 * time.Minute

// A Scheme is a way of signing deliveries with a shared secret.
type Scheme int

const (
	// Standard is Standard Webhooks. A secret looks like "whsec_BASE64".
	Standard Scheme = iota
	// Slack is that of Slack's Events API, with the app's signing secret. A commit
	// that is too slow for Slack's 3 seconds gets a 503 within them.
	Slack
)

// Verifier returns a verifier that accepts what any of the secrets has signed.
func (s Scheme) Verifier(secrets []string) (connectors.Verifier, error) {
	format, known := schemes[s]
	if !known {
		return nil, fmt.Errorf("there is no webhook scheme %d", s)
	}
	keys, err := format.keys(secrets)
	if err != nil {
		return nil, err
	}
	return hmacVerifier{format: format, keys: keys}, nil
}

// A signatureFormat is what sets one scheme apart from another.
type signatureFormat struct {
	key  func(secret string) ([]byte, error)
	read func(h http.Header, now time.Time) (signedHeaders, error)
	// timeout, if set, ends a commit before the sender gives up.
	timeout time.Duration
}

var schemes = map[Scheme]signatureFormat{
	Standard: {key: standardKey, read: readStandard},
	Slack:    {key: slackKey, read: readSlack, timeout: 2500 * time.Millisecond},
}

func (f signatureFormat) keys(secrets []string) ([][]byte, error) {
	if len(secrets) == 0 {
		return nil, errors.New("a webhook needs a signing secret")
	}
	var keys [][]byte
	for i, secret := range secrets {
		key, err := f.key(secret)
		if err != nil {
			return nil, fmt.Errorf("webhook secret %d is malformed; %w", i+1, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

type hmacVerifier struct {
	format signatureFormat
	keys   [][]byte
}

func (v hmacVerifier) Verify(_ context.Context, request connectors.Request) (connectors.Verification, error) {
	headers, err := v.format.read(request.Header, time.Now())
	if err != nil {
		return connectors.Verification{}, err
	}
	checkBody := func(body []byte) error {
		if !headers.match(body, v.keys) {
			return errors.New("no signature matches; check the signing secret")
		}
		return nil
	}
	return connectors.Verification{CheckBody: checkBody, Timeout: v.format.timeout}, nil
}

// signedHeaders hold a delivery's signatures. A valid one is the HMAC-SHA256 of
// prefix and the body, written as encode writes it.
type signedHeaders struct {
	prefix     string
	signatures []string
	encode     func(sum []byte) string
}

// match reports whether any of the keys made any of the signatures.
func (s signedHeaders) match(body []byte, keys [][]byte) bool {
	for _, key := range keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(s.prefix))
		mac.Write(body)
		want := []byte(s.encode(mac.Sum(nil)))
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
