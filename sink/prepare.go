package sink

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/fingerprint"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/view"
)

// prepare does the work that needs no store, before the transaction begins.
func (r *run) prepare(ctx context.Context, batch *connectors.Batch, now time.Time) *commit {
	now = now.UTC().Truncate(time.Microsecond)
	c := &commit{Batch: batch, ns: model.NamespaceOf(batch.Stream.Collection), source: r.Name, streamKey: r.streamKey(batch.Stream)}
	reject := func(place, cause string) {
		c.rejects = append(c.rejects, model.Reject{Source: r.Name, Place: clean(place), Cause: clean(cause), Time: now})
	}
	for _, item := range batch.Rejects {
		reject(item.Place, item.Cause)
	}

	copies, errs := make([]*model.Message, len(batch.Messages)), make([]error, len(batch.Messages))
	inParallel(ctx, len(copies), func(i int) { copies[i], errs[i] = r.copyOf(ctx, &batch.Messages[i], now) })
	for i, m := range batch.Messages {
		if errs[i] == nil && copies[i] == nil {
			errs[i] = view.RestoreOther(&c.restored, m.Export)
		}
		if errs[i] != nil {
			item := cmp.Or(m.ID, m.Sighting.ProviderID, m.Subject, fmt.Sprint("item ", i+1))
			reject(m.Sighting.Place+" ("+item+")", errs[i].Error())
		} else if copies[i] != nil {
			c.copies = append(c.copies, copies[i])
		}
	}
	return c
}

// copyOf turns what a connector saw into a message without an identity or a place.
// It returns nil for a line of an export that holds something else.
func (r *run) copyOf(ctx context.Context, in *connectors.Message, now time.Time) (*model.Message, error) {
	switch {
	case in.Export != nil && !r.Restore:
		return nil, errors.New("this is a line of an export; read it with skein import")
	case in.Export != nil && in.Kind == "":
		return nil, nil
	case !slices.Contains(model.Kinds, string(in.Kind)):
		return nil, fmt.Errorf("unknown kind %q; use one of %s", in.Kind, strings.Join(model.Kinds, ", "))
	case in.ID == "":
		return nil, errors.New("the message has no id; its connector must give it one")
	}
	m := convert(in)
	attach(ctx, m, in.Attachments)
	m.Sightings = []model.Sighting{sighting(r.Name, in.Sighting)}
	m.Sightings[0].Time, m.Sightings[0].Run, m.Sightings[0].Writer = now, r.Run, r.Writer
	if in.Export != nil {
		if err := view.Restore(m, in.Export); err != nil {
			return nil, err
		}
	}
	if m.Editable {
		m.Digest = contentDigest(m)
		if in.Export == nil {
			m.Sightings[0].Version = m.Digest
		}
	}
	if !fingerprint.Valid(m.Fingerprint) {
		m.Fingerprint = fingerprint.Of(m)
	}
	return m, nil
}

func convert(in *connectors.Message) *model.Message {
	m := &model.Message{
		Kind: string(in.Kind), MessageID: clean(in.ID), Subject: clean(in.Subject), Date: storable(in.Date),
		Body: model.Body{Text: clean(in.Text), OwnText: clean(in.OwnText)},
		Details: model.Details{
			From: address(in.From), To: addresses(in.To), Cc: addresses(in.Cc), Bcc: addresses(in.Bcc),
			Conversation: clean(in.Conversation), Bulk: in.Bulk,
			Provenance: model.Provenance{
				Claims: claims(in), Editable: in.Editable, Edited: storable(in.Edited), Partial: in.Partial,
				List: clean(in.List), Reader: in.Reader, Digest: clean(in.Digest),
			},
		},
	}
	if in.Kind != connectors.Email && m.OwnText == "" {
		m.OwnText = m.Text
	}
	return m
}

// claims follows RFC 5322 3.6.4: without In-Reply-To, the last reference is the parent.
func claims(in *connectors.Message) model.Claims {
	var c model.Claims
	ids := slices.DeleteFunc(append(slices.Clone(in.References), in.InReplyTo), func(id string) bool { return id == "" || id == in.ID })
	if len(ids) > 0 {
		parent := ids[len(ids)-1]
		c.Parents = cleanSet(parent)
		c.Ancestors = cleanSet(slices.DeleteFunc(ids, func(id string) bool { return id == parent })...)
	}
	c.Groups = cleanSet(in.ProviderThread)
	c.Indexes = cleanSet(hex.EncodeToString(in.ThreadIndex))
	if in.Kind == connectors.Chat {
		c.Channel = clean(cmp.Or(in.ConversationID, in.Conversation))
	}
	return c
}

// contentDigest changes with any edit of m.
func contentDigest(m *model.Message) string {
	fields, _ := json.Marshal([]any{ // Plain values, which cannot fail.
		m.Subject, m.Date, m.From, m.To, m.Cc, m.Bcc, m.Conversation, m.Attachments, m.Bulk, m.Partial, m.Claims, m.Edited,
	})
	return model.Digest(string(fields), m.Text, m.OwnText)
}

func sighting(source string, s connectors.Sighting) model.Sighting {
	return model.Sighting{Source: source, Place: clean(s.Place), ProviderID: clean(s.ProviderID), Labels: cleanSet(s.Labels...), AsOf: storable(s.AsOf)}
}

func address(a connectors.Address) model.Address {
	return model.Address{Address: model.FoldAddress(clean(a.Address)), Name: clean(a.Name), Email: model.FoldAddress(clean(a.Email))}
}

func addresses(in []connectors.Address) (out []model.Address) {
	for _, a := range in {
		if a != (connectors.Address{}) {
			out = append(out, address(a))
		}
	}
	return out
}

// storable returns t as both stores give it back, or zero if RFC 3339 cannot spell it.
func storable(t time.Time) time.Time {
	if t = t.UTC(); t.Year() <= 1 || t.Year() > 9999 {
		return time.Time{}
	}
	return t.Truncate(time.Microsecond)
}

// clean holds every connector to valid UTF-8. Neo4j would repair it silently,
// after the ids had been derived from the broken bytes.
func clean(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// cleanSet returns the values that are not empty, cleaned, as a sorted set.
func cleanSet(values ...string) (set []string) {
	for _, v := range values {
		if v != "" {
			set = append(set, clean(v))
		}
	}
	return union(set, nil)
}

// union returns a new sorted set, or nil for an empty one.
func union(a, b []string) []string {
	set := slices.Concat(a, b)
	slices.Sort(set)
	return slices.Compact(set)
}
