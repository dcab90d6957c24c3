package gate

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// random is the body of the made-up keys, which are put together here so that no scanner takes them for real.
const random = "Zq8xT3vLm0PaK7cRw2YhN5dBg9UeJ4sFo6Xi"

func TestSecretsAreMasked(t *testing.T) {
	pem := "-----BEGIN RSA " + "PRIVATE KEY-----"
	for _, c := range []struct{ before, secret, after, kind string }{
		{"Key: ", "skein_" + strings.Repeat("ab2", 8) + "cd", ".", apiKey},
		{"OPENAI_KEY=", "sk-proj-" + random, "\n", apiKey},
		{"(", "sk_live_" + random, ")", apiKey},
		{"", "ghp_" + random, "", apiKey},
		{"bot ", "xoxb-1234-" + random, "", apiKey},
		{"id ", "AKIA" + strings.Repeat("Q7", 8), ",", apiKey},
		{"Authorization: Bearer ", random, "", apiKey},
		{"t=", "eyJ" + random + ".eyJ" + random + "." + random, "", apiKey},
		{`AWS_SECRET_ACCESS_KEY="`, random, `"`, apiKey},
		{pem + "\n", random + "\n" + random + "\nAb==", "\n-----END RSA PRIVATE KEY-----", privateKey},
		{"> " + pem + "\n> Proc-Type: 4,ENCRYPTED\n>\n> ", random + "\n> " + random, "\nThat is half of it.", privateKey},
		{"postgres://ada:", "p@ss", "@db.example.com/x", password},
		{"Password: ", "swordfish", "\nUser: ada", password},
		{"The password is ", "hunter2", ". Enjoy", password},
		{`{"db_password": "`, "two words", `"}`, password},
		{"Visa ", "4111 1111 1111 1111", " 12/29", cardNumber},
		{"card:", "5555555555554444", ".", cardNumber},
		{"", "3782-822463-10005", "", cardNumber},
		{"IBAN ", "DE89 3704 0044 0532 0130 00", " BIC", accountNumber},
		{"", "GB82WEST12345698765432", "", accountNumber},
	} {
		p := Policy{Secrets: Mask}
		want := c.before + "[masked " + strings.ReplaceAll(c.kind, "_", " ") + "]" + c.after
		got, _, flags := p.ScreenMemory(c.before+c.secret+c.after, false)
		if got != want || !slices.Equal(flags, []string{c.kind}) {
			t.Errorf("got %q with %v, want %q", got, flags, want)
		}
		if again, _, _ := p.ScreenMemory(got, false); again != got {
			t.Errorf("masking twice gives %q", again)
		}
	}
}

func TestLookalikesAreNoSecrets(t *testing.T) {
	for _, text := range []string{
		"sk-learn-is-a-library-for-machine-learning", "a risk-" + random, "npm_config_registry_and_some_more_words",
		"-----BEGIN PUBLIC KEY-----\n" + random, "It starts with -----BEGIN PRIVATE KEY----- and goes on.",
		"https://example.com:8080/a@b", "ssh://git@example.com:22", "https://ada:${TOKEN}@example.com",
		"Forgot your password: click here", "The password is wrong.", "Password: ********", "password=<yours>", "password = os.getenv(name)", "Password:\nsudo",
		"4111 1111 1111 1112", "1234 5678 9012 3452", "0.4111111111111111", "example.com/4111111111111111", "2000 4111 1111 1111 1111",
		"DE89 3704 0044 0532 0130 01", "GB82WEST12345698765432X", "DE89",
	} {
		if found := findSecrets(text); len(found) > 0 {
			t.Errorf("%q: found %v", text, found)
		}
	}
}

func TestAnyTextCanBeScreened(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		" ", "\n", ":", "=", `"`, "'", "@", "://", ".", "password", " is ", "a1", "sk-", random, "4111", "1111", "DE89", "ai", "ignore",
		"é", "\u200B", "\u202E", "\U0001F3F4", "\U000E0067", "\U000E007F", "-----END", "secret",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 40).Draw(t, "pieces"), "")
		flagged, _, flags := new(Policy).ScreenMemory(text, false)
		masked, _, _ := (&Policy{Secrets: Mask}).ScreenMemory(text, false)
		if flagged != text || (masked != text) != (len(flags) > 0) || strings.ToValidUTF8(masked, "") != masked {
			t.Fatalf("%q is flagged as %q with %v, and masked as %q", text, flagged, flags, masked)
		}
	})
}
