package llm_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/llm"
	"github.com/skein/skein/internal/testkit/llmtest"
)

const good = `{"word":"yes","more":[]}`

var prompt = llm.Prompt{
	System: "Answer in JSON.", User: "private words", AnswerTokens: 50,
	Schema: []byte(`{"type":"object","required":["word","more"],"additionalProperties":false,
		"properties":{"word":{"type":"string"},"more":{"maxItems": 2, "type":"array","items":{"type":"string"}}}}`),
}

// An instantTimer notes each pause, and does not make it.
type instantTimer struct{ pauses []time.Duration }

func (t *instantTimer) Start(pause time.Duration) { t.pauses = append(t.pauses, pause) }
func (t *instantTimer) Stop()                     {}
func (t *instantTimer) C() <-chan time.Time       { return time.After(0) }

type result struct {
	Word   string
	usage  llm.Usage
	err    error
	pauses []time.Duration
}

func (r result) cause() llm.Cause {
	if bad, ok := errors.AsType[*llm.AnswerError](r.err); ok {
		return bad.Cause
	}
	return ""
}

func optionsFor(v llmtest.Vendor, s *llmtest.Server) llm.Options {
	return llm.Options{API: v.API(), URL: s.URL, Model: "small", Key: llmtest.Key}
}

func ask(t *testing.T, o llm.Options, p llm.Prompt) (r result) {
	t.Helper()
	timer := &instantTimer{}
	o.Timer = timer
	client, err := llm.New(o)
	if err != nil {
		t.Fatal(err)
	}
	r.usage, r.err = client.Ask(t.Context(), p, &r)
	r.pauses = timer.pauses
	return r
}

func TestEveryVendorAnswersWithinTheCap(t *testing.T) {
	for _, v := range llmtest.Vendors {
		s := llmtest.New(t, v, llmtest.Always(llmtest.Reply{Text: good}))
		r := ask(t, optionsFor(v, s), prompt)
		if r.err != nil || r.Word != "yes" || r.usage != (llm.Usage{Input: 7, Output: 6}) {
			t.Fatalf("%s: %+v", v, r)
		}
		got := s.Requests()[0]
		if got.Cap != prompt.AnswerTokens || got.System != prompt.System || got.User != prompt.User {
			t.Errorf("%s read %+v", v, got)
		}
		if v == llmtest.Ollama && got.Temperature != 0 {
			t.Errorf("Ollama's temperature is %v", got.Temperature)
		}
	}
}

func TestUnusableAnswersHaveTheirCauseAndTheirCost(t *testing.T) {
	for name, c := range map[string]struct {
		reply llmtest.Reply
		want  llm.Cause
	}{
		"cut off with a 200":  {llmtest.Reply{Text: `{"word":"` + strings.Repeat("y", 400) + `"}`}, llm.CutOff},
		"refusal":             {llmtest.Reply{Refuses: true}, llm.Refused},
		"prose":               {llmtest.Reply{Text: "Sure! Here it is."}, llm.BadJSON},
		"no content":          {llmtest.Reply{}, llm.BadJSON},
		"null":                {llmtest.Reply{Text: "null"}, llm.BadJSON},
		"another object":      {llmtest.Reply{Text: `{"other":1}`}, llm.BadJSON},
		"wrong type":          {llmtest.Reply{Text: `{"word":1,"more":[]}`}, llm.BadJSON},
		"schema not enforced": {llmtest.Reply{Text: good, Stop: "schema_enforcement_failed"}, llm.BadJSON},
		"fenced":              {llmtest.Reply{Text: "```json\n" + good + "\n```"}, ""},
	} {
		for _, v := range llmtest.Vendors {
			r := ask(t, optionsFor(v, llmtest.New(t, v, llmtest.Always(c.reply))), prompt)
			if r.cause() != c.want || (r.err == nil) != (c.want == "") || r.usage.Input != 7 {
				t.Errorf("%s from %s: %+v", name, v, r)
			}
		}
	}
}

func TestEachVendorsOwnReasons(t *testing.T) {
	for _, c := range []struct {
		vendor llmtest.Vendor
		reply  llmtest.Reply
		want   llm.Cause
	}{
		{llmtest.OpenAI, llmtest.Reply{Text: good, Stop: "content_filter"}, llm.Refused},
		{llmtest.OpenAI, llmtest.Reply{Status: 400, Text: `{"error":{"code":"content_filter"}}`}, llm.Refused},
		{llmtest.Anthropic, llmtest.Reply{Text: good, Stop: "model_context_window_exceeded"}, llm.TooLong},
	} {
		r := ask(t, optionsFor(c.vendor, llmtest.New(t, c.vendor, llmtest.Always(c.reply))), prompt)
		if r.cause() != c.want {
			t.Errorf("%+v: %+v", c, r)
		}
	}
}

func TestAPromptBeyondTheContextIsNoticed(t *testing.T) {
	for _, v := range llmtest.Vendors {
		for words, want := range map[int]llm.Cause{1600: "", 1700: llm.TooLong, 9000: llm.TooLong} {
			s := llmtest.New(t, v, llmtest.Always(llmtest.Reply{Text: good}))
			s.ContextTokens = 2048
			long := prompt
			long.User = strings.Repeat("word ", words)
			if r := ask(t, optionsFor(v, s), long); r.cause() != want {
				t.Errorf("%d words to %s: %+v", words, v, r)
			}
		}
	}
}

func TestABusyServerIsGivenTheTimeThatItAsksFor(t *testing.T) {
	for _, c := range []struct {
		vendor llmtest.Vendor
		status int
		header http.Header
	}{
		{llmtest.OpenAI, 429, http.Header{"Retry-After-Ms": {"7000"}, "Retry-After": {"9"}}},
		{llmtest.Anthropic, 429, http.Header{"Retry-After": {"7"}}},
		{llmtest.Anthropic, 529, http.Header{"Retry-After": {"7"}}},
		{llmtest.Ollama, 503, http.Header{"Retry-After": {"7"}}},
	} {
		var s *llmtest.Server
		s = llmtest.New(t, c.vendor, func(llmtest.Request) llmtest.Reply {
			s.SetScript(llmtest.Always(llmtest.Reply{Text: good}))
			return llmtest.Reply{Status: c.status, Header: c.header}
		})
		r := ask(t, optionsFor(c.vendor, s), prompt)
		if r.err != nil || len(r.pauses) != 1 || r.pauses[0] != 7*time.Second || r.usage.Input != 7 {
			t.Errorf("%+v: %+v", c, r)
		}
	}
}

func TestFaultsOfTheServerNameTheFixAndNoSecret(t *testing.T) {
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	elsewhere := llmtest.New(t, llmtest.VLLM, llmtest.Always(llmtest.Reply{Text: good}))
	redirect := http.Header{"Location": {elsewhere.URL + "/chat/completions"}}
	for _, c := range []struct {
		want    string
		reply   llmtest.Reply
		change  func(*llm.Options)
		retries bool
	}{
		{want: "quota", reply: llmtest.Reply{Status: 429, Text: `{"error":{"code":"insufficient_quota"}}`}},
		{want: "try again later", reply: llmtest.Reply{Status: 529, Text: "private words"}, retries: true},
		{want: "not that of a chat API", reply: llmtest.Reply{Status: 200, Text: "<html>"}},
		{want: "HTTP 307", reply: llmtest.Reply{Status: 307, Header: redirect}},
		{want: "balance of [key]", reply: llmtest.Reply{Status: 400, Text: "too low a balance of " + llmtest.Key}},
		{want: "check the API key", change: func(o *llm.Options) { o.Key = "sk-test-wrong" }},
		{want: "does not exist", change: func(o *llm.Options) { o.Model = "unknown" }},
		{want: "HTTP 404", change: func(o *llm.Options) { o.API = llm.Anthropic }},
		{want: "nothing answers", change: func(o *llm.Options) { o.URL = gone.URL }},
	} {
		o := optionsFor(llmtest.VLLM, llmtest.New(t, llmtest.VLLM, llmtest.Always(c.reply)))
		if c.change != nil {
			c.change(&o)
		}
		r := ask(t, o, prompt)
		if r.err == nil || r.cause() != "" || r.usage.Total() != 0 || (len(r.pauses) > 0) != c.retries {
			t.Fatalf("%s: %+v", c.want, r)
		}
		text := r.err.Error()
		if !strings.Contains(text, c.want) || strings.Contains(text, "sk-test") || strings.Contains(text, "private") {
			t.Errorf("%s: %s", c.want, text)
		}
	}
	if len(elsewhere.Requests()) > 0 {
		t.Error("the prompt followed a redirect")
	}
}

func TestAFailureOnOneTextIsThatTextsFault(t *testing.T) {
	for _, status := range []int{400, 500} {
		s := llmtest.New(t, llmtest.LlamaCPP, func(r llmtest.Request) llmtest.Reply {
			if r.User == prompt.User {
				return llmtest.Reply{Status: status}
			}
			return llmtest.Reply{Text: good}
		})
		if r := ask(t, optionsFor(llmtest.LlamaCPP, s), prompt); r.cause() != llm.Rejected {
			t.Errorf("%d: %+v", status, r)
		}
	}
}

func TestAnAnswerWithoutUsageIsStillCounted(t *testing.T) {
	bare := `{"choices":[{"message":{"content":"{\"word\":\"yes\",\"more\":[]}"},"finish_reason":"stop"}]}`
	s := llmtest.New(t, llmtest.VLLM, llmtest.Always(llmtest.Reply{Status: 200, Text: bare}))
	r := ask(t, optionsFor(llmtest.VLLM, s), prompt)
	if r.err != nil || r.usage.Input != prompt.Estimate().Input || r.usage.Output == 0 {
		t.Errorf("%+v", r)
	}
}

func TestALostAnswerIsCountedAndNotAskedForAgain(t *testing.T) {
	for name, lose := range map[string]func(llmtest.Request) llmtest.Reply{
		"broken":  func(llmtest.Request) llmtest.Reply { panic(http.ErrAbortHandler) },
		"gateway": llmtest.Always(llmtest.Reply{Status: http.StatusGatewayTimeout}),
	} {
		s := llmtest.New(t, llmtest.VLLM, lose)
		r := ask(t, optionsFor(llmtest.VLLM, s), prompt)
		if r.err == nil || r.cause() != "" || len(s.Requests()) != 2 || r.usage.Total() < prompt.Estimate().Total() {
			t.Errorf("%s, for every prompt: %+v", name, r)
		}
		s.SetScript(func(r llmtest.Request) llmtest.Reply {
			if r.User == prompt.User {
				return lose(r)
			}
			return llmtest.Reply{Text: good}
		})
		if r := ask(t, optionsFor(llmtest.VLLM, s), prompt); r.cause() != llm.Unanswered || len(r.pauses) > 0 {
			t.Errorf("%s, for one prompt: %+v", name, r)
		}
	}
}

func TestATimeoutIsNotRepeated(t *testing.T) {
	s := llmtest.New(t, llmtest.VLLM, func(r llmtest.Request) llmtest.Reply {
		<-r.Context.Done()
		return llmtest.Reply{}
	})
	o := optionsFor(llmtest.VLLM, s)
	o.Timeout = 50 * time.Millisecond
	if r := ask(t, o, prompt); r.err == nil || !strings.Contains(r.err.Error(), "raise timeout") || len(r.pauses) > 0 {
		t.Errorf("%+v", r)
	}
}
