package service

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/store"
)

const (
	// maxFreshness bounds the sources that an answer reports on.
	maxFreshness = 3
	// partsLifetime is how long one read of the journal serves the answers that follow.
	partsLifetime = time.Second
)

// Freshness says how current a source is.
type Freshness struct {
	Source string `json:"source"`
	// Synced is the last success of the part that is furthest behind.
	Synced  time.Time `json:"synced,omitzero" jsonschema:"Mail after this time may be missing"`
	Failing bool      `json:"failing,omitempty"`
}

// A partsCache holds the latest read of the journal's parts, and nothing older.
type partsCache struct {
	mu     sync.Mutex
	readAt time.Time
	parts  []journal.Part
}

func (c *partsCache) load(ctx context.Context, system store.Collection) ([]journal.Part, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) > partsLifetime {
		parts, err := journal.Parts(ctx, system, "")
		if err != nil {
			return nil, err
		}
		c.parts = parts
		c.readAt = time.Now()
	}
	return c.parts, nil
}

// freshness says how current the sources of the views are, the stalest first.
func (s *Session) freshness(ctx context.Context, views []store.View) []Freshness {
	parts, err := s.service.parts.load(ctx, s.handle().System())
	if err != nil {
		return nil // An answer is worth giving without it.
	}
	var sources []Freshness
	for _, p := range parts {
		feedsView := slices.ContainsFunc(views, func(v store.View) bool { return v.Name() == p.Collection })
		// Webhooks come only when there is mail, so a long silence does not make them stale.
		healthyWebhooks := p.Webhooks && p.Error == ""
		if !feedsView || p.Removed || p.Outgoing || healthyWebhooks {
			continue
		}
		synced := p.LastSuccess.Truncate(time.Second)
		i := slices.IndexFunc(sources, func(f Freshness) bool { return f.Source == p.Source })
		if i < 0 {
			i = len(sources)
			sources = append(sources, Freshness{Source: p.Source, Synced: synced})
		}
		if synced.Before(sources[i].Synced) {
			sources[i].Synced = synced
		}
		if p.Error != "" {
			sources[i].Failing = true
		}
	}
	slices.SortStableFunc(sources, func(a, b Freshness) int { return a.Synced.Compare(b.Synced) })
	return first(sources, maxFreshness)
}
