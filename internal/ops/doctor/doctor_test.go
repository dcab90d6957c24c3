package doctor

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/ops/config"
	"github.com/skein/skein/internal/ops/transfer"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestAStoreThatExistsIsOpened(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		handle, o := openStore(t.Context(), s.Location)
		// Other tests leave unfinished copies on the Neo4j server that all share.
		warnings := slices.DeleteFunc(o.warnings, func(w string) bool { return strings.HasSuffix(w, transfer.UnfinishedNotice) })
		if handle == nil || o.err != nil || len(warnings) > 0 {
			t.Fatalf("got %+v", o)
		}
		handle.Close()
	})
}

func TestASilentServerIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := run(t.Context(), Finding{}, func(ctx context.Context) outcome {
			<-ctx.Done()
			return outcome{found: "half of it", err: ctx.Err()}
		})
		if len(got) != 1 || got[0].Status != Fail || got[0].Detail != "no answer within 30s" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestWebhooksThatHaveGoneSilent(t *testing.T) {
	system := (*store.Handle)(graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db")).Store).System()
	last := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	for _, tc := range []struct {
		trigger  string
		after    time.Duration
		new      int
		warnings int
	}{{"schedule", time.Minute, 5, 0}, {"start", 9 * time.Hour, 5, 0}, {"schedule", 9 * time.Hour, 0, 0}, {"schedule", 9 * time.Hour, 1, 1}} {
		saveErr := journal.Save(t.Context(), system, journal.Entry{
			Parts: []journal.Part{{Source: "team", Webhooks: true, LastSuccess: last}},
			Run:   &journal.Run{ID: uuid.NewString(), Source: "team", Trigger: tc.trigger, Started: last.Add(tc.after), Summary: journal.Summary{New: tc.new}},
		})
		if got, err := checkSilence(t.Context(), system, "team"); errors.Join(saveErr, err) != nil || len(got) != tc.warnings {
			t.Errorf("after %+v: %q, %v, %v", tc, got, saveErr, err)
		}
	}
}

func TestACertificateNearItsEnd(t *testing.T) {
	end := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	path := filepath.Join(t.TempDir(), "both.pem")
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{NotAfter: end}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	if err := errors.Join(certificateErr, keyErr, os.WriteFile(path, both, 0o600)); err != nil {
		t.Fatal(err)
	}
	for days, want := range map[int]Status{-15: OK, -13: Warn, 1: Fail} {
		got := checkCertificate(&config.Config{TLSCertFile: path, TLSKeyFile: path}, end.AddDate(0, 0, days)).findings(Finding{})
		if len(got) != 1 || got[0].Status != want || !strings.Contains(got[0].Detail, "2026-03-01") {
			t.Errorf("%d days after its end: %+v", days, got)
		}
	}
}
