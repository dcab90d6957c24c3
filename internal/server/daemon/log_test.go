package daemon

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTheLogLeavesOutQuotations(t *testing.T) {
	for text, want := range map[string]string{
		`attachment "a \" b.pdf": 500`:            `attachment [...]: 500`,
		`"from" is 4915550100; write an address`:  `[...]; write an address`,
		`"to" is ["cut short…; write a list`:      `[...] is [[...]`,
		`HTTP 400 "x = \"y\" z"; check the model`: `HTTP 400 [...]; check the model`,
		`no TLS; set tls = "starttls"`:            `no TLS; set tls = "starttls"`,
	} {
		var log bytes.Buffer
		NewLog(&log, true).Warn("failed", "cause", errors.New(text), "retry_in", time.Second)
		if !strings.Contains(log.String(), fmt.Sprintf(`Z","level":"WARN","msg":"failed","cause":%q,"retry_in":"1s"`, want)) {
			t.Errorf("%s gives %s", text, &log)
		}
	}
}
