package webhook

import (
	"encoding/hex"
	"errors"
	"net/http"
	"strings"
	"time"
)

// slackKey is the secret as it is written, although it looks like hex.
func slackKey(secret string) ([]byte, error) {
	if secret == "" || strings.HasPrefix(secret, "xox") || strings.HasPrefix(secret, "xapp-") {
		return nil, errors.New("want the Signing Secret from the app's Basic Information page, not a token")
	}
	return []byte(secret), nil
}

func readSlack(h http.Header, now time.Time) (seal, error) {
	timestamp := h.Get("X-Slack-Request-Timestamp")
	signatures := h.Values("X-Slack-Signature")
	if len(signatures) == 0 {
		return seal{}, errors.New("not signed; send the headers x-slack-request-timestamp and x-slack-signature")
	}
	spell := func(sum []byte) string { return "v0=" + hex.EncodeToString(sum) }
	return seal{"v0:" + timestamp + ":", signatures, spell}, checkTimestamp(timestamp, now)
}
