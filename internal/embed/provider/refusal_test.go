package provider

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skein/skein/internal/embed/embedder"
)

// refusing is [openAI], but answers with refuse if a request holds the text "poison".
func refusing(refuse http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if strings.Contains(string(body), "poison") {
			refuse(w, r)
		} else {
			openAI(w, r)
		}
	}
}

func TestARefusedTextCostsOnlyItself(t *testing.T) {
	texts := make([]string, batchSize+9)
	for i := range texts {
		texts[i] = strconv.Itoa(i)
	}
	texts[5] = "poison"
	texts[batchSize+8] = "poison"
	for cause, refuse := range map[string]http.HandlerFunc{
		"HTTP 400":    reply(400, "cannot take poison", ""),
		"HTTP 413":    reply(413, "", ""),
		"HTTP 500":    reply(500, "input is too large to process", ""),
		"a bad reply": reply(200, `{"data":[{"embedding":[0,0]}]}`, ""),
	} {
		r, timer := serve(t, refusing(refuse))
		vectors, err := r.Embed(t.Context(), texts)
		refused, ok := errors.AsType[*embedder.RefusedError](err)
		if !ok || !maps.Equal(refused.Causes, map[int]string{5: cause, batchSize + 8: cause}) || len(vectors) != len(texts) || len(timer.pauses) > 0 {
			t.Fatalf("%s: %d vectors, %#v, after pauses of %v", cause, len(vectors), err, timer.pauses)
		}
		for i, v := range vectors {
			if (v == nil) != (texts[i] == "poison") || v != nil && int(v[0]/v[1]+0.5) != i {
				t.Errorf("%s: vector %d is %v", cause, i, v)
			}
		}
	}
}

func TestAPassingFaultIsNoRefusal(t *testing.T) {
	var failures atomic.Int64
	r, _ := serve(t, refusing(func(w http.ResponseWriter, r *http.Request) {
		if failures.Add(1) < refusalTries {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			reply(200, oneVector, "")(w, r)
		}
	}))
	if _, err := r.Embed(t.Context(), []string{"poison"}); err != nil {
		t.Error(err)
	}
}
