package jsonmessage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/date"
	"github.com/skein/skein/connectors/mail"
)

func (o *object) has(name string) bool {
	raw, ok := o.fields[name]
	return ok && string(raw) != "null"
}

func (o *object) text(name string) string {
	var s scalar
	o.get(name, &s, "a string")
	return string(s)
}

func (o *object) texts(name string) (texts []string) {
	var values list[scalar]
	o.get(name, &values, "a list of strings")
	for _, s := range values {
		texts = append(texts, string(s))
	}
	return texts
}

func (o *object) labels() (labels []string) {
	for _, label := range o.texts("labels") {
		if label != "" && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}

func (o *object) flag(name string) bool {
	if !o.has(name) {
		return false
	}
	set, err := strconv.ParseBool(cmp.Or(strings.Trim(string(o.fields[name]), `"`), "false"))
	if err != nil {
		o.fail("%q is %s; write true or false", name, excerpt(o.fields[name]))
	}
	return set
}

func (o *object) kind() connectors.Kind {
	kind := cmp.Or(connectors.Kind(strings.ToLower(strings.TrimSpace(o.text("kind")))), connectors.Email)
	if kind != connectors.Email && kind != connectors.Chat && kind != connectors.Document {
		o.fail(`"kind" is %s; write "email", "chat" or "document"`, excerpt(o.fields["kind"]))
	}
	return kind
}

func (o *object) date() time.Time {
	text := strings.TrimSpace(o.text("date"))
	if text == "" {
		return time.Time{}
	}
	t, err := date.Parse(text)
	if err != nil {
		o.fail(`"date" %s %w; write it as 2024-03-25 or 2024-03-25T09:00:00Z`, excerpt(o.fields["date"]), err)
	}
	return t
}

// references takes a list of ids, or a string with several as in a header.
func (o *object) references() (ids []string) {
	texts := o.texts("references")
	if len(texts) == 1 && o.fields["references"][0] == '"' {
		texts = strings.Fields(strings.NewReplacer("><", "> <", ">,", "> ").Replace(texts[0]))
	}
	if len(texts) > maxEntries {
		o.fail(`"references" has more than %d entries; shorten it`, maxEntries)
	}
	for _, text := range texts {
		if id := bareID(text); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func (o *object) sender() connectors.Address {
	if all := o.addresses("from"); len(all) > 0 {
		return all[0]
	}
	return connectors.Address{}
}

func (o *object) addresses(name string) (all []connectors.Address) {
	var values list[people]
	o.get(name, &values, `"Name <address>" or {"address": …, "name": …}`)
	for _, p := range values {
		all = append(all, p...)
	}
	return all
}

// replyTo keeps only mail addresses, and never fails. Many chat exports have a field of this name for the parent's id.
func (o *object) replyTo() []connectors.Address {
	lenient := object{fields: o.fields}
	isNoMailAddress := func(a connectors.Address) bool { return !strings.Contains(a.Address, "@") }
	return slices.DeleteFunc(lenient.addresses("reply_to"), isNoMailAddress)
}

func (o *object) attachments() (all []connectors.Attachment) {
	var values list[attachment]
	o.get("attachments", &values, `a list of {"name": …, "type": …, "size": …}`)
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
	if raw[0] != '[' {
		*l = make(list[T], 1)
		return json.Unmarshal(raw, &(*l)[0])
	}
	entries := json.NewDecoder(bytes.NewReader(raw))
	if _, err := entries.Token(); err != nil { // the opening bracket
		return err
	}
	for entries.More() {
		if len(*l) == maxEntries {
			return errLongList
		}
		var entry T
		if err := entries.Decode(&entry); err != nil {
			return err
		}
		*l = append(*l, entry)
	}
	return nil
}

// people are an object with an address or a name, a list of addresses in a
// string, or a bare name.
type people []connectors.Address

func (p *people) UnmarshalJSON(raw []byte) error {
	var person struct{ Address, Email, Name scalar }
	isObject := raw[0] == '{'
	var into any = &person.Name
	if isObject {
		into = &person
	}
	if err := json.Unmarshal(raw, into); err != nil {
		return err
	}
	if !isObject && strings.Index(string(person.Name), "@") > 0 { // "@ada" is a name
		*p = mail.ParseAddresses(string(person.Name))
		if len(*p) > 0 {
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
