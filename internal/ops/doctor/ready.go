package doctor

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"time"

	"github.com/skein/skein/internal/ops/config"
)

// readyTimeout is twice what the daemon gives its store to answer.
const readyTimeout = 4 * time.Second

// AskReady returns nil if the daemon that runs with this config is ready.
func AskReady(ctx context.Context, c *config.Config) error {
	scheme := "http://"
	if c.TLSCertFile != "" {
		scheme = "https://"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+c.Listen+"/readyz", nil)
	if err != nil {
		return fmt.Errorf("%q is no address; write it as HOST:PORT", c.Listen)
	}
	// The certificate is for the daemon's public name, and nothing secret is sent or read.
	client := http.Client{Timeout: readyTimeout, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("no daemon answers (%w); start `skein serve`, or set SKEIN_LISTEN to its address", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the daemon at %s answers %s; its log says why", c.Listen, response.Status)
	}
	return nil
}
