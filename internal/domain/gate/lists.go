package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
)

const (
	maxEntries = 10_000 // in each list
	maxEntry   = 4096   // bytes, as for an address in a mail
)

var (
	domainEntry = regexp.MustCompile(`^(?:\*?@|\*\.)?([\pL\pN-]+(?:\.[\pL\pN-]+)+)\.?$`)
	// A handle has no spaces, unless it is a chat id that begins with its provider's name.
	handleEntry = regexp.MustCompile(`^(?:[^\s*<>,@]+(?:@[^\s*<>,]+)?|[a-z]+:.+)$`)
	serverEntry = regexp.MustCompile(`^[\pL\pN._/-]+$`)
)

// Sender returns an entry of the allow or deny list in its stored form.
func Sender(entry string) (string, error) {
	if model.IsBareName(entry) {
		return entry, nil
	}
	entry = strings.TrimSpace(entry)
	if match := domainEntry.FindStringSubmatch(entry); match != nil {
		return strings.ToLower(match[1]), nil
	}
	if !handleEntry.MatchString(entry) {
		return "", fmt.Errorf("%.80q names no sender; write it like ada@example.com, example.com or slack:U023BECGF", entry)
	}
	return model.FoldAddress(entry), nil
}

// OwnAddress returns an entry of the list of own addresses in its stored form. A domain gets an "@" before it.
func OwnAddress(entry string) (string, error) {
	entry = strings.TrimSpace(entry)
	match := domainEntry.FindStringSubmatch(entry)
	if match != nil && !strings.HasPrefix(entry, "*.") {
		return "@" + strings.ToLower(match[1]), nil
	}
	if !handleEntry.MatchString(entry) || !strings.ContainsAny(entry, "@:") || model.IsBareName(entry) {
		return "", fmt.Errorf("%.80q is no address; write it like ada@example.com, @example.com or slack:U023BECGF", entry)
	}
	return model.FoldAddress(entry), nil
}

// Server returns the name of a trusted server in its stored form.
func Server(name string) (string, error) {
	name = strings.TrimSpace(name)
	if !serverEntry.MatchString(name) {
		return "", fmt.Errorf("%.80q names no server; give the first word of its Authentication-Results header, such as mx.google.com", name)
	}
	return strings.ToLower(name), nil
}

// checkList returns the stored forms of entries as a sorted set.
func checkList(entries []string, stored func(string) (string, error)) (set []string, _ error) {
	for _, entry := range entries {
		if len(entry) > maxEntry {
			return nil, fmt.Errorf("an entry has %d bytes; give at most %d", len(entry), maxEntry)
		}
		entry, err := stored(entry)
		if err != nil {
			return nil, err
		}
		set = append(set, entry)
	}
	set = model.Union(set, nil)
	if len(set) > maxEntries {
		return nil, fmt.Errorf("%d entries are too many; give at most %d", len(set), maxEntries)
	}
	return set, nil
}

// namesSender reports whether a list has m's sender, or a domain that the sender's address is in.
func namesSender(list []string, m *model.Message) bool {
	return slices.ContainsFunc([]string{m.Handle(m.From), m.From.Email}, func(handle string) bool {
		return handle != "" && slices.Contains(list, handle) || namesDomain(list, model.DomainOf(handle))
	})
}

func namesDomain(list []string, domain string) bool {
	return domain != "" && slices.ContainsFunc(list, func(entry string) bool { return isWithin(domain, entry) })
}

// isWithin reports whether domain is parent, or lies under it.
func isWithin(domain, parent string) bool {
	rest, ok := strings.CutSuffix(domain, parent)
	return ok && (rest == "" || strings.HasSuffix(rest, ".") && strings.Contains(parent, "."))
}
