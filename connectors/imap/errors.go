package imap

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/skein/skein/connectors"
)

var (
	errRefused = errors.New("the server refused")
	errBusy    = errors.New("the server is busy")
	errSilent  = errors.New("the server was silent")

	errModSeq  = errors.New("the server sent an invalid MODSEQ") // Zoho
	errNeedsID = errors.New("the server wants the client's ID")  // NetEase
)

const (
	quotaDelay        = time.Hour
	notConnectedDelay = 5 * time.Minute
)

var (
	busyCodes   = []imap.ResponseCode{imap.ResponseCodeUnavailable, imap.ResponseCodeInUse, imap.ResponseCodeLimit, "THROTTLED"}
	busyText    = regexp.MustCompile(`(?i)too many|throttled|try again|temporar|server unavailable`)
	backoffText = regexp.MustCompile(`(?i)backoff time: (\d+) milliseconds`) // Microsoft 365
)

// explainRefusal classifies a NO or BAD. Only errRefused can be due to one message or folder.
func explainRefusal(refusal *imap.Error) error {
	words := strings.ToValidUTF8(strings.TrimPrefix(refusal.Error(), "imap: "), "\uFFFD")
	if match := backoffText.FindStringSubmatch(words); match != nil {
		delay, _ := time.ParseDuration(match[1] + "ms") // 0 if it is absurd
		return connectors.RetryAfter(fmt.Errorf("%w (%s)", errBusy, words), delay)
	}
	switch {
	case refusal.Code == imap.ResponseCodeOverQuota || strings.Contains(words, "bandwidth limits"):
		return connectors.RetryAfter(fmt.Errorf("%w (%s); lower daily_megabytes", errBusy, words), quotaDelay)
	case strings.Contains(words, "authenticated but not connected"): // Microsoft 365, at times for no reason
		const fix = "check that username is the mailbox, that it has IMAP on, and the OAuth scope"
		return connectors.RetryAfter(fmt.Errorf("%w (%s); %s", errBusy, words, fix), notConnectedDelay)
	case strings.Contains(words, "Unsafe Login"):
		return fmt.Errorf("%w (%s)", errNeedsID, words)
	case refusal.Type == imap.StatusResponseTypeBye, slices.Contains(busyCodes, refusal.Code), busyText.MatchString(words):
		return fmt.Errorf("%w (%s)", errBusy, words)
	}
	return fmt.Errorf("%w (%s)", errRefused, words)
}

// explainLoss describes an error that ended the connection.
func explainLoss(err error) error {
	switch {
	case connectors.IsPermanent(err):
		return err
	case strings.Contains(err.Error(), "mod-sequence"): // go-imap's parser has no error types
		return errModSeq
	}
	return fmt.Errorf("connection lost: %w", err)
}

func explainGreeting(err error, o Options) error {
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return connectors.Permanent(fmt.Errorf("certificate of %s: %w; check host, or set ca_file to the server's authority", o.Host, bad.Err))
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return connectors.Permanent(fmt.Errorf(`%s does not start with TLS; set tls = "starttls", or port = 993`, o.address()))
	}
	if errors.Is(err, errRefused) && o.TLS == tlsStart {
		return connectors.Permanent(fmt.Errorf(`STARTTLS: %w; set tls = "implicit" and port = 993`, err))
	}
	return fmt.Errorf("%s: %w", o.address(), err)
}

func explainSignIn(err error, o Options) error {
	err = fmt.Errorf("sign in as %s: %w", o.Username, err)
	switch {
	case !errors.Is(err, errRefused):
		return err
	case o.Token != nil:
		return connectors.Permanent(fmt.Errorf("%w; check username, and run skein login again", err))
	}
	return connectors.Permanent(fmt.Errorf("%w; check username and password (Gmail and iCloud need an app password, Microsoft 365 needs OAuth)", err))
}

// affectsAll reports whether err is certainly not due to one message or folder.
func affectsAll(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, errBusy) || errors.Is(err, errModSeq)
}
