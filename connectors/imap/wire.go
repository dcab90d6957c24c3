package imap

import (
	"net"
	"sync/atomic"
	"time"
)

// A wire is a socket with a watchdog, which closes it when an answer is owed and
// nothing comes. go-imap would wait for ever.
type wire struct {
	net.Conn
	timeout  time.Duration
	watchdog *time.Timer

	owed, silent, closed atomic.Bool
}

func newWire(socket net.Conn, timeout time.Duration) *wire {
	w := &wire{Conn: socket, timeout: timeout}
	w.watchdog = time.AfterFunc(timeout, func() {
		if w.owed.Load() {
			w.silent.Store(true)
			w.cut()
		}
	})
	return w
}

// watch arms the watchdog until stop is called.
func (w *wire) watch() (stop func()) {
	w.watchdog.Reset(w.timeout)
	w.owed.Store(true)
	return func() { w.owed.Store(false) }
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if n > 0 {
		w.watchdog.Reset(w.timeout)
	}
	return n, err
}

// SetReadDeadline ignores go-imap's deadlines, which would cut off a large mail
// on a slow line.
func (w *wire) SetReadDeadline(time.Time) error { return nil }

// cut closes the socket, which ends every command in progress.
func (w *wire) cut() {
	w.closed.Store(true)
	w.watchdog.Stop()
	w.Close()
}
