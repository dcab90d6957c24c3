package imap

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Options say which account to read, and how much of it.
type Options struct {
	Host string
	// Port is by default 993 with implicit TLS, and 143 otherwise.
	Port int
	// TLS is "implicit" (the default), "starttls" or "none".
	TLS string
	// RootCAs replaces the system's certificate authorities.
	RootCAs *x509.CertPool

	Username, Password string
	// Token signs in by XOAUTH2, in place of Password. It is called for each connection.
	Token func(ctx context.Context) (string, error)

	// Folders and ExcludeFolders hold names, in any case, where * stands for any text
	// and ? for one character. An empty Folders means "*". Junk, Trash and Drafts are
	// read only if Folders names them without a wildcard.
	Folders, ExcludeFolders []string
	// Since leaves out the mail that the server received before it.
	Since time.Time
	// ExcludeSenders holds addresses, and domains, which cover their subdomains.
	ExcludeSenders []string

	// DailyBytes limits the mail that is downloaded in any 24 hours. Zero means
	// 2,000 MB on Gmail and no limit elsewhere. A negative value means no limit.
	DailyBytes int64

	// timeout is how long the server may be silent when it owes an answer.
	timeout time.Duration
}

const (
	tlsImplicit = "implicit"
	tlsStart    = "starttls"
	tlsNone     = "none"

	defaultTimeout = 2 * time.Minute
)

// complete checks the options and fills in the defaults.
func (o Options) complete() (Options, error) {
	o.TLS = cmp.Or(o.TLS, tlsImplicit)
	o.timeout = cmp.Or(o.timeout, defaultTimeout)
	if o.Port == 0 {
		o.Port = 143
		if o.TLS == tlsImplicit {
			o.Port = 993
		}
	}
	o.Folders = slices.Clone(o.Folders)
	o.ExcludeFolders = slices.Clone(o.ExcludeFolders)
	o.ExcludeSenders = slices.Clone(o.ExcludeSenders)
	for i, given := range o.ExcludeSenders {
		sender := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(given)), "@")
		if sender == "" || strings.HasSuffix(sender, "@") || strings.ContainsAny(sender, " <>*,") {
			return o, fmt.Errorf("excluded sender %q is not an address or a domain; write ada@example.com or example.com", given)
		}
		o.ExcludeSenders[i] = sender
	}
	return o, o.check()
}

func (o Options) check() error {
	switch {
	case o.Host == "":
		return errors.New("no host; set host to the IMAP server's name")
	case strings.ContainsAny(o.Host, ":/@ ") && net.ParseIP(o.Host) == nil:
		return errors.New("host is not a bare name; write it as imap.example.com, and set port apart")
	case o.Port < 0 || o.Port > 65535:
		return fmt.Errorf("port %d is out of range; IMAP uses 993 or 143", o.Port)
	case o.TLS != tlsImplicit && o.TLS != tlsStart && o.TLS != tlsNone:
		return fmt.Errorf("unknown tls %q; use %q, %q or %q", o.TLS, tlsImplicit, tlsStart, tlsNone)
	case o.Username == "":
		return errors.New("no username; set it to the account's name or address")
	case (o.Password == "") == (o.Token == nil):
		return errors.New("set either a password or OAuth")
	case slices.Contains(o.Folders, "") || slices.Contains(o.ExcludeFolders, ""):
		return errors.New("a folder name is empty; remove it")
	}
	return nil
}

func (o Options) address() string { return net.JoinHostPort(o.Host, strconv.Itoa(o.Port)) }

func (o Options) excludesSender(address string) bool {
	return slices.ContainsFunc(o.ExcludeSenders, func(sender string) bool {
		if strings.Contains(sender, "@") {
			return address == sender
		}
		return strings.HasSuffix(address, "@"+sender) || strings.HasSuffix(address, "."+sender)
	})
}

// account returns the login if it is a mail address. Exchange opens a shared mailbox with the
// login "ada@example.com\support", and Dovecot another's with "ada@example.com*admin"; those are none.
func (o Options) account() string {
	if strings.Count(o.Username, "@") != 1 || strings.ContainsAny(o.Username, `\/*`) {
		return ""
	}
	return o.Username
}
