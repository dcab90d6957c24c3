package oauth

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/oauth2"

	"github.com/skein/skein/connectors"
)

// minLife is how long a token must still last to be handed out. A provider ends a
// connection when its token expires.
const minLife = 10 * time.Minute

// Tokens returns a function that gives an access token, refreshed if need be. It
// reads the file on every call, so it sees what a login or another process has
// saved. It is safe for concurrent use.
func Tokens(o Options) func(ctx context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		c, err := o.client()
		if err != nil {
			return "", err
		}
		file := tokenFile(o.TokenFile)
		g, err := c.load(file)
		if err != nil || g.lasts() {
			return g.AccessToken, err
		}
		// A refresh token may be good for one use, so refreshers take turns.
		err = file.locked(ctx, func() (err error) {
			if g, err = c.load(file); err != nil || g.lasts() {
				return err
			}
			if g, err = c.refresh(ctx, g); err != nil {
				return fmt.Errorf("refresh the access token: %w", err)
			}
			return file.write(g)
		})
		if err != nil {
			return "", err
		}
		return g.AccessToken, nil
	}
}

// A grant is what a sign-in leaves behind.
type grant struct {
	// Issuer and ClientID keep the tokens from going to another provider when the
	// config changes.
	Issuer       string    `json:"issuer"`
	ClientID     string    `json:"client_id"`
	RefreshToken string    `json:"refresh_token"`
	AccessToken  string    `json:"access_token"`
	Expiry       time.Time `json:"expiry"`
}

func (g grant) lasts() bool { return time.Until(g.Expiry) > minLife }

func (c *client) grant(t *oauth2.Token) grant {
	return grant{c.Endpoint.TokenURL, c.ClientID, t.RefreshToken, t.AccessToken, t.Expiry}
}

func (c *client) load(file tokenFile) (grant, error) {
	g, err := file.read()
	if err == nil && (g.Issuer != c.Endpoint.TokenURL || g.ClientID != c.ClientID) {
		return grant{}, connectors.Permanent(errors.New("the oauth settings have changed since the last sign-in; " + runLogin))
	}
	return g, err
}

// refresh keeps the old refresh token unless the provider sends a new one.
func (c *client) refresh(ctx context.Context, old grant) (grant, error) {
	token, err := c.TokenSource(withTimeouts(ctx), &oauth2.Token{RefreshToken: old.RefreshToken}).Token()
	if err != nil {
		return grant{}, c.explain(err, old.RefreshToken)
	}
	return c.grant(token), nil
}
