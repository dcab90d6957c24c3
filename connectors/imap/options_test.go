package imap

import "testing"

func TestOnlyALoginThatIsAnAddressIsTheAccount(t *testing.T) {
	for login, isAccount := range map[string]bool{
		"ada@example.com": true, "ada": false, `ada@example.com\support`: false, "ada@example.com*admin": false,
		"ada@example.com/support@example.com": false,
	} {
		if got := (Options{Username: login}).account(); (got == login) != isAccount {
			t.Errorf("the login %q gives the account %q", login, got)
		}
	}
}
