package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/mail"
)

func (l *jsonLine) has(name string) bool {
	raw, ok := l.fields[name]
	return ok && string(raw) != "null"
}

func (l *jsonLine) text(name string) string {
	var s scalar
	l.get(name, &s, "a string")
	return string(s)
}

func (l *jsonLine) texts(name string) (texts []string) {
	var values list[scalar]
	l.get(name, &values, "a list of strings")
	for _, s := range values {
		texts = append(texts, string(s))
	}
	return texts
}

func (l *jsonLine) flag(name string) bool {
	if !l.has(name) {
		return false
	}
	set, err := strconv.ParseBool(cmp.Or(strings.Trim(string(l.fields[name]), `"`), "false"))
	if err != nil {
		l.fail("%q is %s; write true or false", name, excerpt(l.fields[name]))
	}
	return set
}

func (l *jsonLine) kind() connectors.Kind {
	kind := cmp.Or(connectors.Kind(strings.ToLower(strings.TrimSpace(l.text("kind")))), connectors.Email)
	if kind != connectors.Email && kind != connectors.Chat && kind != connectors.Document {
		l.fail(`"kind" is %s; write "email", "chat" or "document"`, excerpt(l.fields["kind"]))
	}
	return kind
}

func (l *jsonLine) date() time.Time {
	text := strings.TrimSpace(l.text("date"))
	if text == "" {
		return time.Time{}
	}
	t, err := parseDate(text)
	if err != nil {
		l.fail(`"date" %s %w; write it as 2024-03-25 or 2024-03-25T09:00:00Z`, excerpt(l.fields["date"]), err)
	}
	return t
}

// references takes a list of ids, or a string with several as in a header.
func (l *jsonLine) references() (ids []string) {
	texts := l.texts("references")
	if len(texts) == 1 && l.fields["references"][0] == '"' {
		texts = strings.Fields(strings.NewReplacer("><", "> <", ">,", "> ").Replace(texts[0]))
	}
	for _, text := range texts {
		if id := bareID(text); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func (l *jsonLine) sender() connectors.Address {
	if all := l.addresses("from"); len(all) > 0 {
		return all[0]
	}
	return connectors.Address{}
}

func (l *jsonLine) addresses(name string) (all []connectors.Address) {
	var values list[people]
	l.get(name, &values, `"Name <address>" or {"address": …, "name": …}`)
	for _, p := range values {
		all = append(all, p...)
	}
	return all
}

func (l *jsonLine) attachments() (all []connectors.Attachment) {
	var values list[attachment]
	l.get("attachments", &values, `a list of {"name": …, "type": …, "size": …}`)
	for _, a := range values {
		all = append(all, connectors.Attachment(a))
	}
	return all
}

// A scalar is a string, or a number with its digits as they were written. A
// whole number loses the ".0" that data frames give it.
type scalar string

func (s *scalar) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		return json.Unmarshal(raw, (*string)(s))
	}
	return json.Unmarshal(bytes.TrimSuffix(raw, []byte(".0")), (*json.Number)(s))
}

// A list is an array, or one value by itself.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(raw []byte) error {
	if raw[0] == '[' {
		return json.Unmarshal(raw, (*[]T)(l))
	}
	*l = make(list[T], 1)
	return json.Unmarshal(raw, &(*l)[0])
}

// people are an object with an address or a name, a list of addresses in a
// string, or a bare name.
type people []connectors.Address

func (p *people) UnmarshalJSON(raw []byte) error {
	var person struct{ Address, Email, Name scalar }
	if raw[0] == '{' {
		if err := json.Unmarshal(raw, &person); err != nil {
			return err
		}
	} else if err := person.Name.UnmarshalJSON(raw); err != nil {
		return err
	} else if strings.Index(string(person.Name), "@") > 0 { // "@ada" is a name
		if *p = mail.ParseAddresses(string(person.Name)); len(*p) > 0 {
			return nil
		}
	}
	one := connectors.Address{
		Address: strings.TrimSpace(string(cmp.Or(person.Address, person.Email))),
		Name:    strings.TrimSpace(string(person.Name)),
	}
	if one != (connectors.Address{}) {
		*p = people{one}
	}
	return nil
}

// An attachment is an object, or a file's name.
type attachment connectors.Attachment

func (a *attachment) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		return json.Unmarshal(raw, &a.Name)
	}
	var fields struct{ Name, Type, Size scalar }
	if err := json.Unmarshal(raw, &fields); err != nil {
		return err
	}
	size, _ := strconv.ParseInt(string(fields.Size), 10, 64) // "n/a" is no reason to lose the message
	*a = attachment{Name: string(fields.Name), Type: string(fields.Type), Size: size}
	return nil
}
