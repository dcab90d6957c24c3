package imap

import (
	"net"
	"sync/atomic"
	"time"
)

// A socket is a connection with a watchdog, which closes it if a command gets no
// answer in time. go-imap would wait for ever.
type socket struct {
	net.Conn
	timeout  time.Duration
	watchdog *time.Timer

	awaiting, silent, closed atomic.Bool
}

func newSocket(raw net.Conn, timeout time.Duration) *socket {
	s := &socket{Conn: raw, timeout: timeout}
	s.watchdog = time.AfterFunc(timeout, func() {
		if s.awaiting.Load() {
			s.silent.Store(true)
			s.abort()
		}
	})
	return s
}

// watch arms the watchdog until stop is called.
func (s *socket) watch() (stop func()) {
	s.watchdog.Reset(s.timeout)
	s.awaiting.Store(true)
	return func() { s.awaiting.Store(false) }
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if n > 0 {
		s.watchdog.Reset(s.timeout)
	}
	return n, err
}

// SetReadDeadline ignores go-imap's deadlines, which would cut off a large mail
// on a slow line.
func (s *socket) SetReadDeadline(time.Time) error { return nil }

// abort closes the socket, which ends every command in progress.
func (s *socket) abort() {
	s.closed.Store(true)
	s.watchdog.Stop()
	s.Close()
}
