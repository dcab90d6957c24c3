package mail

import (
	"cmp"
	"strings"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/mail/internal/part"
)

// ParseAddresses reads a list such as a To field, however malformed. Addresses
// come back in lower case, and a name without one as an Address with only a Name.
func ParseAddresses(list string) []connectors.Address { return parseAddresses(list, "") }

func (h header) addresses(name string) []connectors.Address {
	return parseAddresses(strings.Join(h.Header.Values(name), ";"), h.charset)
}

// from returns the author. A list that has put its own address in From, to pass
// DMARC, leaves "Ada via List" there and the author's address in another field.
func (h header) from() connectors.Address {
	sender := h.sender()
	name, _, rewritten := strings.Cut(sender.Name, " via ")
	if !rewritten || !h.discussion() {
		return sender
	}
	name = strings.Trim(name, `'"`)
	for _, field := range []string{"X-Original-From", "Reply-To", "Cc"} {
		for _, a := range h.addresses(field) {
			if a.Address != "" && a.Address != sender.Address && (a.Name == name || a.Name == "" && field != "Cc") {
				return connectors.Address{Address: a.Address, Name: name}
			}
		}
	}
	return sender
}

func (h header) sender() connectors.Address {
	for _, name := range []string{"From", "Sender", "Reply-To", "Return-Path"} {
		list := h.addresses(name)
		for _, a := range list {
			if a.Address != "" {
				return a
			}
		}
		if len(list) > 0 {
			return list[0]
		}
	}
	return connectors.Address{}
}

func parseAddresses(list, charset string) []connectors.Address {
	if !strings.Contains(list, "@") && !strings.Contains(list, " at ") {
		// Some mailers encode the address along with the name.
		if decoded := part.DecodeField(list, charset); strings.HasSuffix(decoded, ">") {
			list, charset = decoded, ""
		}
	}
	var all []connectors.Address
	surname := false // the last entry may be the first half of "Marsh, Ada <ada@example.com>"
	s := addressScanner{rest: list}
	for s.more() && len(all) < maxRecipients {
		e := s.next()
		a := e.address(charset)
		switch {
		case a == connectors.Address{}:
		case surname && e.angle != "" && a.Name != "":
			last := &all[len(all)-1]
			*last = connectors.Address{Address: a.Address, Name: clip(last.Name+", "+a.Name, maxLine)}
		default:
			all = append(all, a)
		}
		surname = a.Address == "" && a.Name != "" && e.end == ','
	}
	return all
}

// An entry is one member of an address list, in its undecoded pieces.
type entry struct {
	phrase, comment, angle string
	end                    byte // the separator after it
}

// archiveMasks undoes the ways in which pipermail hides an address's "@".
var archiveMasks = strings.NewReplacer(" at ", "@", " @ ", "@", " @end|ng |rom ", "@", " @ending from ", "@")

func (e entry) address(charset string) connectors.Address {
	name, address := strings.TrimSpace(e.phrase), archiveMasks.Replace(strings.TrimSpace(e.angle))
	if address == "" {
		name, address = cutBareAddress(name)
	}
	if strings.HasPrefix(address, "@") || strings.HasPrefix(address, "mailto:") { // a source route or a link
		address = address[strings.IndexByte(address, ':')+1:]
	}
	address = strings.ToLower(strings.Trim(withoutSpace(part.DecodeField(address, charset)), `'`))
	name = strings.Trim(part.DecodeField(cmp.Or(name, e.comment), charset), `'" `)
	if strings.EqualFold(name, address) {
		name = ""
	}
	return connectors.Address{Address: clip(address, maxLine), Name: clip(name, maxLine)}
}

// cutBareAddress finds an address that has no angle brackets around it.
func cutBareAddress(phrase string) (name, address string) {
	// "ada at example.com" is an address; "Ada at Acme" is a name.
	if plain := archiveMasks.Replace(phrase); !strings.Contains(plain, " ") && strings.ContainsAny(phrase, ".@") {
		phrase = plain
	}
	words := strings.Fields(phrase)
	for i, word := range words {
		if strings.Contains(strings.Trim(word, "@"), "@") {
			return strings.Join(append(words[:i], words[i+1:]...), " "), strings.Trim(word, "<>[]")
		}
	}
	return phrase, ""
}

// An addressScanner cuts an address list into entries.
type addressScanner struct {
	rest string
	// unclosed holds the opening marks that are known to have no partner ahead,
	// so that a run of them costs one search and not one each.
	unclosed string
}

func (s *addressScanner) more() bool { return s.rest != "" }

func (s *addressScanner) next() entry {
	var (
		e      entry
		phrase []byte
	)
	for s.more() && e.end == 0 {
		token := s.token()
		switch c := token[0]; {
		case c == ',' || c == ';':
			e.end = c
		case c == ':' && !strings.Contains(s.rest[:indexAnyOrEnd(s.rest, ",;:")], "<"):
			phrase = phrase[:0] // it was the name of a group
		case len(token) == 1 || c == '=':
			phrase = append(phrase, token...)
		case c == '"':
			phrase = append(phrase, unescaper.Replace(token[1:len(token)-1])...)
		case c == '(':
			e.comment = unescaper.Replace(token[1 : len(token)-1])
		case c == '<':
			e.angle = strings.Trim(token, "<>")
			if ahead := s.rest[:indexAnyOrEnd(s.rest, ",;(>")]; strings.Contains(ahead, "@") {
				e.end = ' ' // another address follows without a comma
			}
		}
	}
	e.phrase = string(phrase)
	return e
}

var unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\(`, "(", `\)`, ")")

// token takes one quoted string, comment, bracketed address or encoded word, or
// else one byte.
func (s *addressScanner) token() string {
	n := 1
	if c := s.rest[0]; strings.IndexByte(s.unclosed, c) < 0 {
		if n = enclosedLength(s.rest); n == 0 {
			n, s.unclosed = 1, s.unclosed+string(c)
		}
	}
	token := s.rest[:n]
	s.rest = s.rest[n:]
	return token
}

// enclosedLength measures the token that starts s, or is 0 if it never closes.
func enclosedLength(s string) int {
	switch {
	case s[0] == '<':
		return strings.IndexByte(s, '>') + 1
	case s[0] == '(':
		if n := commentLength(s); s[n-1] == ')' {
			return n
		}
		return 0
	case s[0] == '"':
		for i := 1; i < len(s); i++ {
			if s[i] == '"' {
				return i + 1
			} else if s[i] == '\\' {
				i++
			}
		}
		return 0
	case strings.HasPrefix(s, "=?"):
		if fields := strings.SplitN(s, "?", 5); len(fields) == 5 && strings.HasPrefix(fields[4], "=") {
			return len(s) - len(fields[4]) + 1
		}
	}
	return 1
}
