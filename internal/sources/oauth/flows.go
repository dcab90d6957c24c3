package oauth

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"github.com/skein/skein/connectors"
)

// deviceFlow has the user enter a code in any browser (RFC 8628).
func (c *client) deviceFlow(ctx context.Context, prompt io.Writer) (*oauth2.Token, error) {
	if c.Endpoint.DeviceAuthURL == "" {
		return nil, connectors.Permanent(errors.New("this provider has no device code for mail; " + runLoginInBrowser))
	}
	device, err := c.DeviceAuth(ctx)
	if err != nil {
		return nil, c.explain(err)
	}
	fmt.Fprintf(prompt, "Open %s and enter the code %s\n", device.VerificationURI, device.UserCode)
	token, err := c.DeviceAccessToken(ctx, device)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, errors.New("timed out; " + runLogin + " again")
	}
	if err != nil {
		return nil, c.explain(err, device.DeviceCode)
	}
	return token, nil
}

// redirectFlow has a browser bring the code to a port on loopback (RFC 8252), with PKCE (RFC 7636).
func (c *client) redirectFlow(ctx context.Context, typed io.Reader, prompt io.Writer) (*oauth2.Token, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	state := rand.Text()
	verifier := oauth2.GenerateVerifier()
	answers := make(chan url.Values, 1)
	server := &http.Server{Handler: callback(state, answers), ReadHeaderTimeout: requestTimeout}
	defer server.Close()
	go server.Serve(listener) //nolint:errcheck // It ends when the server is closed.

	c.RedirectURL = fmt.Sprintf("http://%s:%d", c.redirectHost, listener.Addr().(*net.TCPAddr).Port)
	page := c.AuthCodeURL(state, append(c.pageOptions, oauth2.S256ChallengeOption(verifier))...)
	fmt.Fprintf(prompt, "Open this address in a browser:\n\n%s\n\n"+
		"If the browser is on another machine, its last page fails to load. Paste that page's address here.\n%s", page, c.advice)
	go readPasted(typed, prompt, state, answers)

	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case answer := <-answers:
		code := answer.Get("code")
		if code == "" {
			return nil, refusal(answer.Get("error"), answer.Get("error_description"))
		}
		token, err := c.Exchange(ctx, code, oauth2.VerifierOption(verifier))
		if err != nil {
			return nil, c.explain(err, code, verifier)
		}
		return token, nil
	}
}

// readPasted passes on the first address that answers the request made with state.
func readPasted(typed io.Reader, prompt io.Writer, state string, answers chan<- url.Values) {
	for lines := bufio.NewScanner(typed); lines.Scan(); {
		line := strings.TrimSpace(lines.Text())
		if line == "" {
			continue
		}
		_, query, _ := strings.Cut(line, "?")
		query, _, _ = strings.Cut(query, "#")
		answer, _ := url.ParseQuery(query) // What cannot be read fails the check below.
		if answer.Get("state") == state && (answer.Has("code") || answer.Has("error")) {
			offer(answers, answer)
			return
		}
		fmt.Fprintln(prompt, "That is not the last page of this sign-in. Copy the whole address of the page that failed to load.")
	}
}

// offer drops an answer if an earlier one is waiting.
func offer(answers chan<- url.Values, answer url.Values) {
	select {
	case answers <- answer:
	default:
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
		offer(answers, r.URL.Query())
	}
}
