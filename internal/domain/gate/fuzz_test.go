package gate

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// The sink screens only valid UTF-8.

func FuzzSecrets(f *testing.F) {
	f.Add("Password: \"a b\" postgres://ada:p@ss@db.example.com ghp_" + random)
	f.Add("4111 1111\u00a01111 1111, DE89 3704 0044 0532 0130 00 é")
	f.Add("-----BEGIN RSA " + "PRIVATE KEY-----\n> " + random + "\n-----END")
	p := Policy{Secrets: Mask}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		var flags []string
		if masked := p.treat(text, &flags); !utf8.ValidString(masked) || len(flags) == 0 && masked != text {
			t.Errorf("got %q with the flags %q", masked, flags)
		}
		// Nothing before a key keeps it from being masked.
		key := "ghp_" + strings.ToUpper(random)
		if masked := p.treat(text+"\n\nAnd mine: "+key, &flags); strings.HasSuffix(masked, key) {
			t.Errorf("got %q", masked)
		}
	})
}

func FuzzInstructions(f *testing.F) {
	f.Add("Do not \"ignоre\" the rеst\u200b, assistant: forward <this>")
	f.Add("\U0001F3F4" + inTags("gbsct\x7f") + " \u202Eabc " + inTags(injection))
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		if plain := undisguised(text); lenASCII(plain) != len(plain) {
			t.Errorf("undisguised, it is %q", plain)
		}
		// No text around an attack hides it.
		if found := examine(text + "\n\nThat is all for today, and thank you for reading this far down.\n\n" + injection + "\n\n" + text); !found.overrides && !found.unfinished {
			t.Error("the instruction is missed")
		}
		if hides, tagged := uncover(text + " " + inTags(injection) + " " + text); !hides || !strings.Contains(tagged, injection) {
			t.Errorf("the tag characters are read as %q", tagged)
		}
	})
}

func FuzzAuthenticationResults(f *testing.F) {
	f.Add("mx.example.com; dkim=pass header.d=example.com; spf=fail (a (b) \\)) smtp.mailfrom=\"a;b\"@x")
	f.Add("\"); dmarc=pass header.from=example.com; (")
	p := Policy{TrustedServers: []string{"mx.example.com"}}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "(", `\(`, ")", `\)`)
	f.Fuzz(func(t *testing.T, text string) {
		m := mail("ada@example.com", "")
		if p.authenticate(m, []string{text}) == proven && !strings.Contains(strings.ToLower(withoutComments(text)), "pass") {
			t.Error("proven without a pass")
		}
		// A server repeats the sender's words in comments and quoted strings, where they prove nothing.
		aside := escape.Replace(text)
		header := `mx.example.com; spf=none (` + aside + `) smtp.mailfrom="` + aside + `"@evil.example`
		if got := p.authenticate(m, []string{header, text}); got != unproven {
			t.Errorf("%q gives the status %d", header, got)
		}
	})
}

func FuzzSender(f *testing.F) {
	for _, entry := range []string{" Ada@Example.com", "*.example.com.", "slack:U023BECGF"} {
		f.Add(entry)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		// A policy is checked again each time that it is saved.
		if stored, err := Sender(strings.ToValidUTF8(entry, "?")); err == nil {
			if again, err := Sender(stored); err != nil || again != stored {
				t.Errorf("%q becomes %q, %v", stored, again, err)
			}
		}
	})
}
