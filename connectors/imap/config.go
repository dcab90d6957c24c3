package imap

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/skein/skein/connectors/sourcetype"
)

// Type is the source type "imap".
var Type = &sourcetype.Type{
	Name:            "imap",
	NewConfig:       func() sourcetype.Config { return &config{} },
	ReportsRemovals: true,
	Starter:         starter,
}

type config struct {
	Host           string            `toml:"host"`
	Port           uint16            `toml:"port"`
	TLS            string            `toml:"tls"`
	CAFile         string            `toml:"ca_file,path"`
	Username       string            `toml:"username"`
	Password       sourcetype.Secret `toml:"password"`
	Folders        []string          `toml:"folders"`
	ExcludeFolders []string          `toml:"exclude_folders"`
	ExcludeSenders []string          `toml:"exclude_senders"`
	Since          time.Time         `toml:"since"`
	DailyMegabytes int32             `toml:"daily_megabytes"`
}

func (c *config) Check(t sourcetype.Table) error {
	if _, _, err := net.SplitHostPort(c.Host); err == nil || strings.Contains(c.Host, "/") {
		return t.Errorf("host", "host must be a bare name, as in imap.example.com; the port has a key of its own")
	}
	if c.Password.IsSet() && t.Has("oauth") {
		return t.Errorf("oauth", "the source has both a password and oauth; remove one")
	}
	return cmp.Or(
		t.Require("host"),
		t.Require("username"),
		t.Require("password_env", "password_file", "oauth"),
		t.OneOf("tls", "implicit", "starttls", "none"),
	)
}

func (c *config) OAuth() sourcetype.OAuth {
	return sourcetype.OAuth{
		Account: c.Username,
		Scopes: map[string][]string{
			sourcetype.Google:    {"https://mail.google.com/"},
			sourcetype.Microsoft: {"https://outlook.office.com/IMAP.AccessAsUser.All"},
		},
	}
}

func (c *config) Open(env sourcetype.Env) (sourcetype.Source, error) {
	password, err := c.Password.Read()
	if err != nil {
		return sourcetype.Source{}, err
	}
	authorities, err := readCAFile(c.CAFile)
	if err != nil {
		return sourcetype.Source{}, err
	}
	connector, err := New(Options{
		Host:           c.Host,
		Port:           int(c.Port),
		TLS:            c.TLS,
		RootCAs:        authorities,
		Username:       c.Username,
		Password:       password,
		Token:          env.Token,
		Folders:        c.Folders,
		ExcludeFolders: c.ExcludeFolders,
		ExcludeSenders: c.ExcludeSenders,
		Since:          c.Since,
		DailyBytes:     int64(c.DailyMegabytes) * 1e6,
	})
	if err != nil {
		return sourcetype.Source{}, err
	}
	return sourcetype.Source{Connector: connector}, nil
}

// readCAFile returns nil for no path, which stands for the system's certificate authorities.
func readCAFile(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("ca_file: %w", err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(pem) {
		return nil, errors.New("ca_file holds no certificate; save it in PEM form")
	}
	return authorities, nil
}
