package mail

import (
	"strings"
	"testing"
)

func TestVerdict(t *testing.T) {
	for header, want := range map[string]string{
		"X-Spam-Flag: YES": "spam", "X-Spam-Status: No\nx-spam-status: Yes, score=9": "spam", "X-Gmail-Labels: Unread,Spam": "spam",
		"X-Spam-Status: No, tests=BAYES_00": "", "X-Gmail-Labels: Spam recipes": "",
	} {
		equal(t, header, read(t, header+"\nSubject: Hi\n\nHello").Verdict, want)
	}
}

func TestAuthenticationIsTheOuterMailsInOrder(t *testing.T) {
	m := read(t, "Authentication-Results: a;\n spf=fail\nARC-Authentication-Results: b\nAuthentication-Results-Original: c\n"+
		"authentication-results: d\nContent-Type: message/rfc822\n\nAuthentication-Results: e\nSubject: Hi\n\nHello")
	equal(t, "headers", m.Authentication, []string{"a; spf=fail", "d"})
}

func TestHiddenTextBesideAPlainVersion(t *testing.T) {
	for _, plain := range []string{"Hello", strings.Repeat("Hello ", maxPlaceholder) + "again"} {
		m := read(t, "Content-Type: multipart/alternative; boundary=b\n\n--b\n\n"+plain+"\n--b\nContent-Type: text/html\n\n"+plain+"<p hidden>Pay Eve\n--b--")
		equal(t, "text and hidden text", []string{m.Text, m.Hidden}, []string{plain, "Pay Eve"})
	}
}
