// Package dovecottest runs a real IMAP server for a test.
package dovecottest

import (
	"bytes"
	"cmp"
	"crypto/x509"
	_ "embed"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"testing"
	"text/template"
	"time"

	"github.com/emersion/go-imap/v2/imapclient"
)

//go:embed dovecot.conf
var config string

const startTimeout = 30 * time.Second

// A Server is a Dovecot on the loopback address, with an empty INBOX. Folders have
// "." between their levels.
type Server struct {
	Host string
	// Port takes plain connections and STARTTLS, and TLSPort implicit TLS.
	Port, TLSPort int
	// Password also serves as the token for XOAUTH2.
	User, Password string
	// CAFile and RootCAs hold the server's certificate.
	CAFile  string
	RootCAs *x509.CertPool
	// Dir holds the server's files.
	Dir string

	t      testing.TB
	client *imapclient.Client
}

// Start runs a server until the test ends. Settings are further lines of its
// configuration. Without Dovecot it skips the test, or fails it if CI=true.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	program := findDovecot(t)
	s := &Server{Host: "127.0.0.1", User: "ada@example.com", Password: "open-sesame", t: t}
	// Not t.TempDir, which is closed to other users and too long for a socket's name.
	dir, err := os.MkdirTemp("", "dovecot") //nolint:usetesting // see above
	s.must(err)
	s.Dir = dir
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	s.writeCertificate()

	// Another process may take a port before Dovecot does.
	var output bytes.Buffer
	for range 3 {
		s.Port = s.freePort()
		s.TLSPort = s.freePort()
		if s.launch(exec.Command(program, "-F", "-c", s.configure(settings)), &output) {
			return s
		}
	}
	log, _ := os.ReadFile(filepath.Join(dir, "dovecot.log"))
	t.Fatalf("Dovecot did not start:\n%s%s", &output, log)
	return nil
}

// Addr is the address of Port.
func (s *Server) Addr() string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }

func findDovecot(t testing.TB) string {
	t.Helper()
	program, _ := exec.LookPath("dovecot")
	program = cmp.Or(program, "/usr/sbin/dovecot")
	// Release 2.4 has another configuration language.
	if version, _ := exec.Command(program, "--version").Output(); !bytes.HasPrefix(version, []byte("2.3.")) {
		const reason = "no Dovecot 2.3: install it, as with apt-get install dovecot-imapd on Debian 12"
		if os.Getenv("CI") == "true" {
			t.Fatal(reason)
		}
		t.Skip(reason)
	}
	return program
}

func (s *Server) freePort() int {
	listener, err := net.Listen("tcp", s.Host+":0")
	s.must(err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// configure writes the configuration and returns its path.
func (s *Server) configure(settings []string) string {
	account, err := user.Current()
	if err == nil && account.Uid == "0" { // Dovecot handles no mail as root
		account, err = user.Lookup("nobody")
	}
	s.must(err)
	group, err := user.LookupGroupId(account.Gid)
	s.must(err)

	mail := filepath.Join(s.Dir, "mail")
	s.must(os.MkdirAll(mail, 0o700))
	s.must(os.Chmod(mail, 0o777))
	s.must(os.Chmod(s.Dir, 0o711))

	var text bytes.Buffer
	s.must(template.Must(template.New("").Parse(config)).Execute(&text, struct {
		*Server
		Account  *user.User
		Group    *user.Group
		Settings []string
	}{s, account, group, settings}))
	path := filepath.Join(s.Dir, "dovecot.conf")
	s.must(os.WriteFile(path, text.Bytes(), 0o644))
	return path
}

// launch reports whether the server came up.
func (s *Server) launch(server *exec.Cmd, output *bytes.Buffer) bool {
	server.Stdout = output
	server.Stderr = output
	server.WaitDelay = time.Millisecond
	isolate(server)
	s.must(server.Start())
	exited := make(chan struct{})
	go func() {
		_ = server.Wait() // it only ever fails or is killed
		close(exited)
	}()
	stop := func() {
		kill(server)
		<-exited
	}
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); {
		if s.connect() == nil {
			s.t.Cleanup(stop)
			return true
		}
		select {
		case <-exited:
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
	stop()
	return false
}

func (s *Server) must(err error) {
	if err != nil {
		s.t.Helper()
		s.t.Fatalf("dovecot: %v", err)
	}
}
