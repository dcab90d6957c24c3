package model

import (
	"slices"
	"strings"
)

// An Address is a sender or a recipient: a mail address or a chat id, a display name, or both.
type Address struct {
	Address string `json:"address,omitempty"`
	Name    string `json:"name,omitempty"`
	// Email is the mail address that a chat's provider has verified for Address.
	Email string `json:"email,omitempty"`
}

// FoldAddress returns an address as it is stored: mail in lower case, a chat's id as it is.
func FoldAddress(address string) string {
	if strings.Contains(address, "@") {
		return strings.ToLower(address)
	}
	return address
}

// Handle returns the string that identifies the person behind one of the message's addresses, or ""
// if a is empty. That is the address if there is one. Anyone can type any name, so the handle of
// a bare name includes the chat in which it was used.
func (d *Details) Handle(a Address) string {
	if a.Address == "" && a.Name != "" {
		return "\x00" + d.Claims.Channel + "\x00" + a.Name
	}
	return a.Address
}

// IsBareName reports whether a handle stands for a name without an address.
func IsBareName(handle string) bool { return strings.HasPrefix(handle, "\x00") }

// DomainOf returns the domain of a mail address, or "" for another kind of handle.
func DomainOf(handle string) string {
	at := strings.LastIndexByte(handle, '@')
	if at < 0 || IsBareName(handle) {
		return ""
	}
	return strings.TrimSuffix(handle[at+1:], ".")
}

// Everyone returns the sender and all recipients.
func (d *Details) Everyone() []Address { return slices.Concat([]Address{d.From}, d.To, d.Cc, d.Bcc) }
