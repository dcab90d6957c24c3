package config

import (
	"strings"
	"testing"
)

func TestAWebhookTakesTheDefaultCollectionAndKeepsItsSecretsOutOfTheFile(t *testing.T) {
	c, err := Load(writeConfig(t, "[webhooks.a]\nurl_env = 'U'\nsecret_env = 'S'\n"+
		"[webhooks.b]\nurl = 'http://crm.example'\nallow_http = true\nsecret_env = 'S'\ncollection = 'own'\nquery = 'from:ada lease'"))
	if err != nil {
		t.Fatal(err)
	}
	all := c.Outgoing("usual")
	if len(all) != 2 || all[0].Collection != "usual" || all[0].SecretURL.Variable != "U" || all[1].Collection != "own" {
		t.Errorf("webhooks = %+v", all)
	}
}

func TestAWebhooksFaultsGiveTheirLineAndAFix(t *testing.T) {
	const secret = "[webhooks.a]\nsecret_env = 'S'\n"
	const whole = secret + "url = 'https://crm.example'\n"
	for content, want := range map[string]string{
		secret: ":1: this table needs url or url_env",
		"[webhooks.a]\nurl = 'http://[::1]:80/x'":                         ":1: this table needs secret_env",
		secret + "url = 'http://crm.example'":                             ":3: the url is not encrypted",
		secret + "url = 'http://localhost.example'":                       ":3: the url is not encrypted",
		secret + "url = 'crm.example'":                                    ":3: the url is no web address",
		secret + "url = 'https://u:hunter2@crm.example'":                  ":3: the url has a password",
		whole + "url_env = 'U'":                                           ":3: url is set, and so is url_env",
		whole + "secret = 'hunter2'":                                      ":4: unknown key \"secret\"; a secret stays out",
		whole + "query = ' '":                                             ":4: query is empty",
		whole + "query = 'after:1/2/2026'":                                ":4: ",
		whole + "query = '$$$'":                                           ":4: the query has no letter or digit",
		whole + "query = '()'":                                            ":4: the query has no letter or digit",
		whole + "events = []":                                             ":4: events is empty",
		whole + "events = ['added']":                                      ":4: \"added\" is no type of change; use message.added",
		whole + "events = ['memory.written']\nquery = 'lease'":            ":4: a query selects only messages",
		whole + "payload = 'text'":                                        ":4: payload cannot be",
		whole + "timeout = '1h'":                                          ":4: timeout takes up to",
		whole + "collection = '{inbox}'":                                  ":4: a webhook has one collection",
		whole + "[sources.a]\ntype = 'webhook'\nwebhook_secret_env = 'S'": ":1: a source is called \"a\" too",
	} {
		_, err := Load(writeConfig(t, content))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngives %v, want %s", content, err, want)
		}
	}
}
