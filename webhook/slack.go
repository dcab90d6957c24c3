package webhook

import (
	"encoding/hex"
	"errors"
	"net/http"
	"strings"
	"time"
)

// slackKey uses the secret as it is written. It looks like hex, but Slack does not decode it.
func slackKey(secret string) ([]byte, error) {
	if secret == "" || strings.HasPrefix(secret, "xox") || strings.HasPrefix(secret, "xapp-") {
		return nil, errors.New("want the Signing Secret from the app's Basic Information page, not a token")
	}
	return []byte(secret), nil
}

func readSlack(h http.Header, now time.Time) (signedHeaders, error) {
	timestamp := h.Get("X-Slack-Request-Timestamp")
	signatures := h.Values("X-Slack-Signature")
	if len(signatures) == 0 {
		return signedHeaders{}, errors.New("not signed; send the headers x-slack-request-timestamp and x-slack-signature")
	}
	if err := checkTimestamp(timestamp, now); err != nil {
		return signedHeaders{}, err
	}
	encode := func(sum []byte) string { return "v0=" + hex.EncodeToString(sum) }
	return signedHeaders{prefix: "v0:" + timestamp + ":", signatures: signatures, encode: encode}, nil
}
