package webhook

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const minKeyBytes = 16

func standardKey(secret string) ([]byte, error) {
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if !prefixed || err != nil || len(key) < minKeyBytes {
		return nil, fmt.Errorf("want whsec_ and then %d or more bytes in base64", minKeyBytes)
	}
	return key, nil
}

func readStandard(h http.Header, now time.Time) (signedHeaders, error) {
	prefix := "Webhook-"
	if h.Get("Webhook-Signature") == "" {
		prefix = "Svix-"
	}
	id := h.Get(prefix + "Id")
	timestamp := h.Get(prefix + "Timestamp")
	signatures := strings.Fields(strings.Join(h.Values(prefix+"Signature"), " "))
	if id == "" || len(signatures) == 0 {
		return signedHeaders{}, errors.New("not signed; send the headers webhook-id, webhook-timestamp and webhook-signature")
	}
	if err := checkTimestamp(timestamp, now); err != nil {
		return signedHeaders{}, err
	}
	encode := func(sum []byte) string { return "v1," + base64.StdEncoding.EncodeToString(sum) }
	return signedHeaders{prefix: id + "." + timestamp + ".", signatures: signatures, encode: encode}, nil
}
