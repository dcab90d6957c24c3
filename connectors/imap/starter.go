package imap

import (
	"errors"
	"net"
	"strconv"
	"strings"

	"github.com/skein/skein/connectors/sourcetype"
)

// passwordVariable is where a first config looks for the password.
const passwordVariable = "IMAP_PASSWORD"

var starter = &sourcetype.Starter{
	Source: "mail",
	About:  "A mailbox.",
	Flags: []sourcetype.Flag{
		{Name: "imap", Usage: "add the IMAP account at this `host`, or host:port"},
		{Name: "username", Usage: "the IMAP account's `name` or address"},
	},
	Start: startTable,
	Example: []sourcetype.Setting{
		{Key: "host", Value: "imap.example.com"},
		{Key: "username", Value: "ada@example.com"},
		{Key: "password_env", Value: passwordVariable},
	},
}

func startTable(flags sourcetype.FlagValues) (sourcetype.Start, error) {
	server := flags.Last("imap")
	username := flags.Last("username")
	if server == "" || username == "" {
		return sourcetype.Start{}, errors.New("an IMAP account needs both --imap and --username")
	}
	host, port, ok := splitServer(server)
	if !ok {
		return sourcetype.Start{}, errors.New("--imap takes a server, as in imap.example.com or imap.example.com:143")
	}
	settings := []sourcetype.Setting{{Key: "host", Value: host}}
	if port != 0 {
		settings = append(settings, sourcetype.Setting{Key: "port", Value: port})
	}
	if port == 143 {
		settings = append(settings, sourcetype.Setting{Key: "tls", Value: "starttls"})
	}
	settings = append(settings,
		sourcetype.Setting{Key: "username", Value: username},
		sourcetype.Setting{
			Key: "password_env", Value: passwordVariable, Comment: "Or password_file. Microsoft 365 needs OAuth: see docs/login.md.",
		},
	)
	return sourcetype.Start{
		Settings: settings,
		Optional: []sourcetype.Setting{
			{Key: "folders", Value: []string{"INBOX", "Sent"}, Comment: "By default all but Junk, Trash and Drafts."},
			{Key: "since", Value: "2024-01-01"},
		},
		NextStep: sourcetype.Step{Command: "export " + passwordVariable + "=...", Purpose: "Gmail and iCloud need an app password"},
	}, nil
}

// splitServer reads "host" or "host:port". The port is 0 if there is none.
func splitServer(server string) (host string, port uint64, ok bool) {
	host, digits, err := net.SplitHostPort(server)
	if err != nil {
		host = server
	} else if port, err = strconv.ParseUint(digits, 10, 16); err != nil {
		return "", 0, false
	}
	isName := host != "" && !strings.ContainsAny(host, ":/@ ")
	return host, port, isName || net.ParseIP(host) != nil
}
