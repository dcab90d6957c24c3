package sourcetype

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSecrets(t *testing.T) {
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "secret")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	t.Setenv("A_PASSWORD", "from the environment")
	for want, secret := range map[string]Secret{
		"":                     {},
		"from the environment": {Variable: "A_PASSWORD"},
		" pass word ":          {File: file("\ufeff pass word \r\n")},
	} {
		if got, err := secret.Read(); got != want || err != nil {
			t.Errorf("%+v gives %q, %v", secret, got, err)
		}
	}
	for _, secret := range []Secret{{File: file("\n")}, {File: "hunter2"}, {Variable: "hunter2"}} {
		if _, err := secret.Read(); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v gives the error %v", secret, err)
		}
	}
}
