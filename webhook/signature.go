package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// tolerance is how far a delivery's timestamp may be from now, either way.
	tolerance   = 5 * time.Minute
	minKeyBytes = 16
)

func parseSecrets(secrets []string) ([][]byte, error) {
	if len(secrets) == 0 {
		return nil, errors.New("a webhook needs a signing secret")
	}
	keys := make([][]byte, len(secrets))
	for i, secret := range secrets {
		encoded, prefixed := strings.CutPrefix(secret, "whsec_")
		key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
		if !prefixed || err != nil || len(key) < minKeyBytes {
			return nil, fmt.Errorf("webhook secret %d is malformed; want whsec_ and then %d or more bytes in base64", i+1, minKeyBytes)
		}
		keys[i] = key
	}
	return keys, nil
}

// A seal is what the headers claim about a delivery.
type seal struct{ id, timestamp, signatures string }

func readSeal(h http.Header, now time.Time) (seal, error) {
	prefix := "Webhook-"
	if h.Get("Webhook-Signature") == "" {
		prefix = "Svix-"
	}
	s := seal{h.Get(prefix + "Id"), h.Get(prefix + "Timestamp"), strings.Join(h.Values(prefix+"Signature"), " ")}
	if s.id == "" || s.signatures == "" {
		return seal{}, errors.New("not signed; send the headers webhook-id, webhook-timestamp and webhook-signature")
	}
	seconds, err := strconv.ParseInt(s.timestamp, 10, 64)
	if err != nil || seconds < now.Add(-tolerance).Unix() || seconds > now.Add(tolerance).Unix() {
		return seal{}, fmt.Errorf("the timestamp is not Unix seconds within %v of now; check both clocks", tolerance)
	}
	return s, nil
}

// fits reports whether any of the keys made any of the seal's signatures.
func (s seal) fits(body []byte, keys [][]byte) bool {
	for _, key := range keys {
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.", s.id, s.timestamp)
		mac.Write(body)
		want := base64.StdEncoding.AppendEncode([]byte("v1,"), mac.Sum(nil))
		for signature := range strings.FieldsSeq(s.signatures) {
			if hmac.Equal([]byte(signature), want) {
				return true
			}
		}
	}
	return false
}
