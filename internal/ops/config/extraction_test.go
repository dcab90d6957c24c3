package config

import (
	"strings"
	"testing"
)

const extractionTable = "[extraction]\nurl = 'https://llm.example/v1'\nmodel = 'small'\ncollections = ['acme', 'team-*']\n"

func TestOnlyTheFileTurnsExtractionOn(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "SKEIN_EXTRACTION_URL", "SKEIN_EMBEDDING_URL"} {
		t.Setenv(name, "https://llm.example/v1")
	}
	c, err := Load(writeConfig(t, "[extraction]\n"))
	if err != nil || c.Extraction.IsOn() || c.Extraction.Covers("default") {
		t.Fatalf("%+v, %v", c, err)
	}
	c, err = Load(writeConfig(t, extractionTable+"input_price = 0.25\noutput_price = 2"))
	if err != nil {
		t.Fatal(err)
	}
	s := c.Extraction
	if !s.IsOn() || s.Key.IsSet() || s.InputPrice != 0.25 || s.OutputPrice != 2 || !s.Covers("team-a") || s.Covers("acme2") {
		t.Errorf("%+v", s)
	}
}

func TestExtractionsFaultsGiveTheirLineAndAFix(t *testing.T) {
	with := func(old, changed string) string { return strings.Replace(extractionTable, old, changed, 1) }
	for content, want := range map[string]string{
		with("url", "#"):                              ":1: this table needs url",
		with("model", "#"):                            ":1: this table needs model",
		with("collections", "#"):                      ":1: this table needs collections",
		with("https", "http"):                         ":2: the url is not encrypted",
		with("//", "//u:hunter2@"):                    ":2: url is no plain web address",
		with("small", " "):                            ":3: model is empty",
		with("'acme', 'team-*'", ""):                  ":4: collections is empty",
		with("team-*", "*-team"):                      ":4: \"*-team\" has a * before its end",
		extractionTable + "api = 'antropic'":          ":5: api cannot be \"antropic\"; did you mean",
		extractionTable + "api_key = 'hunter2'":       ":5: unknown key \"api_key\"; a secret stays out",
		extractionTable + "daily_tokens = 0":          ":5: daily_tokens must be above 0",
		extractionTable + "daily_tokens = 3000":       ":5: daily_tokens is too few for one request; use at least 4096",
		extractionTable + "answer_tokens = 10":        ":5: answer_tokens is too few",
		extractionTable + "context_tokens = 2048":     ":5: the answer leaves no room for mail",
		extractionTable + "input_price = nan":         ":5: input_price is no price",
		extractionTable + "output_price = '2 pounds'": ":5: the value has the wrong type",
	} {
		_, err := Load(writeConfig(t, content))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngives %v, want %s", content, err, want)
		}
	}
}
