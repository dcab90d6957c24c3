package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/export"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/threading"
	"github.com/skein/skein/internal/text/fingerprint"
)

// longText is the size from which a message is analysed before its transaction. A shorter
// one is analysed within it, and then only if the store turns out not to have it yet.
const longText = 64 << 10

// prepare does the work that needs no store, before the transaction begins.
func (r *run) prepare(ctx context.Context, batch *connectors.Batch, messages []reading, policy *gate.Policy) *commit {
	now := model.Now()
	name := batch.Stream.Collection
	c := &commit{Batch: batch, ns: model.NamespaceOf(name), source: r.Name, streamKey: r.streamKey(batch.Stream), store: r.store}
	c.news = r.newsOf(batch, c.ns)
	c.origins = map[*model.Message]*connectors.Message{}
	reject := func(place, cause string) {
		c.rejects = append(c.rejects, model.Reject{Source: r.Name, Place: clean(place), Cause: clean(cause), Time: now})
	}
	for _, item := range batch.Rejects {
		reject(item.Place, item.Cause)
	}

	copies := make([]*model.Message, len(messages))
	errs := make([]error, len(messages))
	parallel.Each(ctx, len(copies), func(i int) {
		in := &messages[i]
		copies[i], errs[i] = r.copyOf(in, now)
		// An export has passed the gate, and says what came of that.
		if copies[i] != nil && in.Export == nil {
			policy.Screen(copies[i], gate.Signals{Hidden: in.Hidden, Verdict: in.Verdict, Authentication: in.Authentication})
		}
		if m := copies[i]; m != nil && m.Hold == nil && in.textBytes() >= longText {
			m.Analysis = edits.Analyse(c.ns, m, batch.Live)
		}
	})
	for i, in := range messages {
		m := copies[i]
		err := errs[i]
		if m == nil && err == nil {
			err = export.RestoreOther(&c.restored, in.Export)
		}
		switch {
		case err != nil:
			reject(in.Sighting.Place+" ("+cmp.Or(in.ID, in.Sighting.ProviderID, fmt.Sprint("item ", i+1))+")", err.Error())
		case m == nil:
		case policy.RetentionDays > 0 && !m.Date.IsZero() && m.Date.Before(now.AddDate(0, 0, -policy.RetentionDays)):
			c.expired++
		default:
			c.news.Copies = append(c.news.Copies, edits.Copy{Message: m, Restored: in.Export != nil})
			c.origins[m] = &messages[i].Message
		}
	}
	return c
}

// newsOf returns all that a batch says besides its messages.
func (r *run) newsOf(batch *connectors.Batch, ns model.Namespace) edits.SourceUpdate {
	sightings := func(in []connectors.Sighting) (out []model.Sighting) {
		for _, s := range in {
			out = append(out, sighting(r.Name, s))
		}
		return out
	}
	news := edits.SourceUpdate{Changed: sightings(batch.Changed), Removed: sightings(batch.Removed), Withdrawn: sightings(batch.Withdrawn)}
	for _, l := range batch.Listings {
		news.Listings = append(news.Listings, edits.Listing{Source: r.Name, Place: clean(l.Place), ProviderIDs: cleanSet(l.ProviderIDs...), Started: l.Started})
	}
	for _, gone := range batch.Deleted {
		news.Families = append(news.Families, ns.Message(string(gone.Kind), clean(gone.ID)))
	}
	return news
}

// copyOf turns what a connector saw into a message without an identity or a place.
// It returns nil for a line of an export that holds something else.
func (r *run) copyOf(in *reading, now time.Time) (*model.Message, error) {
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
	m := convert(&in.Message)
	attach(m, in.Attachments, in.files)
	threading.Describe(m)
	m.Sightings = []model.Sighting{sighting(r.Name, in.Sighting)}
	m.Sightings[0].Time, m.Sightings[0].Run, m.Sightings[0].Writer = now, r.Run, r.Writer
	if in.Export != nil {
		if err := export.Restore(m, in.Export); err != nil {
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
