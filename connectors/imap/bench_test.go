package imap

import (
	"fmt"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/testkit/dovecottest"
)

// BenchmarkNewMail times the pass that follows a delivery.
func BenchmarkNewMail(b *testing.B) {
	server := dovecottest.Start(b)
	m := newMemory()
	c, err := New(Options{Host: server.Host, Port: server.Port, TLS: tlsNone, Username: server.User, Password: server.Password})
	if err != nil {
		b.Fatal(err)
	}
	defer c.Close()
	for n := 1; b.Loop(); n++ {
		b.StopTimer()
		server.Deliver(inbox, letter(fmt.Sprint("m", n)))
		b.StartTimer()
		if _, err := c.SyncPart(b.Context(), connectors.Stream{Name: inbox}, m.cursor, m.emit); err != nil || len(m.sightings) != n {
			b.Fatalf("%d of %d mails, and error %v", len(m.sightings), n, err)
		}
	}
}
