package oauth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"
)

// deviceFlow has the user enter a code in any browser (RFC 8628).
func (c *client) deviceFlow(ctx context.Context, prompt io.Writer) (*oauth2.Token, error) {
	device, err := c.DeviceAuth(ctx)
	if err != nil {
		return nil, c.explain(err)
	}
	fmt.Fprintf(prompt, "Open %s and enter the code %s\n", device.VerificationURI, device.UserCode)
	token, err := c.DeviceAccessToken(ctx, device)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, errors.New("timed out; " + runLogin + " again")
	}
	return token, c.explain(err, device.DeviceCode)
}

// redirectFlow has a browser bring the code to a port on loopback (RFC 8252).
func (c *client) redirectFlow(ctx context.Context, prompt io.Writer) (*oauth2.Token, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	state, verifier, answers := rand.Text(), oauth2.GenerateVerifier(), make(chan url.Values, 1)
	server := &http.Server{Handler: callback(state, answers), ReadHeaderTimeout: requestTimeout}
	defer server.Close()
	go server.Serve(listener) //nolint:errcheck // It ends when the server is closed.

	c.RedirectURL = "http://" + listener.Addr().String()
	// Google gives a refresh token only when it has asked for consent.
	page := c.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oauth2.AccessTypeOffline, oauth2.ApprovalForce,
		oauth2.SetAuthURLParam("login_hint", c.username))
	fmt.Fprintf(prompt, "Open this address in a browser on this machine:\n\n%s\n\n", page)

	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case answer := <-answers:
		code := answer.Get("code")
		if code == "" {
			return nil, refusal(answer.Get("error"), answer.Get("error_description"))
		}
		token, err := c.Exchange(ctx, code, oauth2.VerifierOption(verifier))
		return token, c.explain(err, code, verifier)
	}
}

// callback passes on the first request that answers the one made with state.
func callback(state string, answers chan<- url.Values) http.HandlerFunc {
	const page = "Skein has the answer. Close this page and go back to the terminal.\n"
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the sign-in that Skein is waiting for. Open the address in the terminal.", http.StatusBadRequest)
			return
		}
		// The page must be out in full before the answer closes the server.
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		fmt.Fprint(w, page)
		_ = http.NewResponseController(w).Flush() // the answer counts even if the browser has left
		select {
		case answers <- r.URL.Query():
		default:
		}
	}
}
