// Package outgoing posts a collection's changes to the webhooks that the config names.
//
// A [Sender] is a follower of the change feed. It posts one change at a time, and stores its cursor
// after each, so a failure or a crash repeats at most the last one. Its health is a row in the sources' journal.
package outgoing

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/skein/skein/connectors/sourcetype"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/webhook"
)

// DefaultTimeout is the least that Standard Webhooks recommends.
const DefaultTimeout = 15 * time.Second

// The payloads.
const (
	// IDs has nothing that a sender wrote but the Message-ID.
	IDs = "ids"
	// Summary adds a message's date, sender, subject and opening.
	Summary = "summary"
)

// Settings are a table [webhooks.NAME] of the config.
type Settings struct {
	Name string
	// One of URL and SecretURL is set. The latter is for an address with a token in it.
	URL       string            `toml:"url"`
	SecretURL sourcetype.Secret `toml:"url"`
	// Secret has several secrets during a rotation, separated by white space.
	Secret     sourcetype.Secret `toml:"secret"`
	Collection string            `toml:"collection"`
	Query      string            `toml:"query"`
	// Events is empty for the default, which [Settings.Types] gives.
	Events    []string      `toml:"events"`
	Payload   string        `toml:"payload"`
	FromStart bool          `toml:"from_start"`
	Timeout   time.Duration `toml:"timeout"`
	AllowHTTP bool          `toml:"allow_http"`
}

// Types returns the types of change to post.
//
// By default a receiver is told when mail goes, so that it can drop what it has kept. With a query it is
// not, since no query can be tried on mail that has gone, and it would hear of mail that it was never sent.
func (s Settings) Types() []model.ChangeType {
	var types []model.ChangeType
	for _, event := range s.Events {
		types = append(types, model.ChangeType(event))
	}
	switch {
	case len(types) > 0:
		return types
	case s.Query != "":
		return []model.ChangeType{model.MessageAdded}
	}
	return []model.ChangeType{model.MessageAdded, model.MessageHeld, model.MessageRemoved}
}

// Address reads and checks the URL. No error repeats it.
func (s Settings) Address() (*url.URL, error) {
	secretURL, err := s.SecretURL.Read()
	if err != nil {
		return nil, err
	}
	u, err := url.Parse(cmp.Or(s.URL, strings.TrimSpace(secretURL)))
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return nil, errors.New("the url is no web address; start it with https://")
	case u.User != nil && s.URL != "":
		return nil, errors.New("the url has a password, and a secret stays out of this file; use url_env or url_file")
	case u.Scheme == "http" && !s.AllowHTTP && !isLoopback(u.Hostname()):
		return nil, errors.New("the url is not encrypted; use https://, or set allow_http = true on a network that you trust")
	}
	return u, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// CheckSecret returns an error unless the signing secret can be read and used.
func (s Settings) CheckSecret() error {
	_, err := s.signers()
	return err
}

func (s Settings) signers() ([]*standardwebhooks.Webhook, error) {
	text, err := s.Secret.Read()
	if err != nil {
		return nil, err
	}
	secrets := strings.Fields(text)
	// The library would sign with a key of any length, so the secrets are held to the rule for incoming ones.
	if _, err := webhook.Standard.Verifier(secrets); err != nil {
		return nil, err
	}
	signers := make([]*standardwebhooks.Webhook, len(secrets))
	for i, secret := range secrets {
		signers[i], err = standardwebhooks.NewWebhook(secret)
		if err != nil {
			return nil, fmt.Errorf("webhook secret %d is malformed; end its base64 with its padding of =", i+1)
		}
	}
	return signers, nil
}
