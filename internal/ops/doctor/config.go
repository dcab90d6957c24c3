package doctor

import (
	"fmt"
	"time"

	"github.com/skein/skein/internal/ops/config"
)

// expiryNotice is how long before its end a certificate is worth a warning.
const expiryNotice = 14 * 24 * time.Hour

func checkConfig(c *config.Config) []Finding {
	file := outcome{found: c.File}
	if c.File == "" {
		file.found = "none; to sync a source, write one with `skein init`"
	}
	certificate := checkCertificate(c, time.Now())
	return append(file.findings(Finding{Check: "config"}), certificate.findings(Finding{Check: "tls"})...)
}

func checkCertificate(c *config.Config, now time.Time) outcome {
	secure, err := c.TLS()
	if err != nil {
		return outcome{err: err}
	}
	if secure == nil {
		return outcome{}
	}
	const fix = "renew it, and restart the daemon"
	end := secure.Certificates[0].Leaf.NotAfter
	day := end.Local().Format(time.DateOnly)
	switch {
	case now.After(end):
		return outcome{err: fmt.Errorf("the certificate expired on %s; %s", day, fix)}
	case now.Add(expiryNotice).After(end):
		return outcome{warnings: []string{fmt.Sprintf("the certificate expires on %s; %s", day, fix)}}
	default:
		return outcome{found: "the certificate lasts until " + day}
	}
}
