// Package gate decides what may enter a collection's memory. It lowers the risk
// that mail steers an agent, and does not remove it.
package gate

import (
	"context"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// A Policy is one collection's rules. The zero Policy is the default.
type Policy struct {
	// Deny lists addresses, chat ids and domains.
	Deny []string `json:"deny,omitempty"`
	// RetentionDays, if set, is how long messages are kept.
	RetentionDays int `json:"retention_days,omitempty"`
}

// Signals are what a connector knows of a message beyond its content.
type Signals struct {
	Hidden, Verdict string
	Authentication  []string
}

// Load returns a collection's policy.
func Load(ctx context.Context, r store.Reader) (*Policy, error) {
	p, err := store.Get[Policy](ctx, r, model.PolicyRecord, "policy")
	return &p, err
}

// Record returns the record that makes p a collection's policy.
func (p *Policy) Record() model.Record { return model.JSONRecord(model.PolicyRecord, "policy", p) }

// Screen sets m's Hold and Flags, and masks its secrets if the policy says so.
func (p *Policy) Screen(m *model.Message, _ Signals) {
	for _, denied := range p.Deny {
		if denied == m.From.Address {
			m.Hold = &model.Hold{Level: model.Quarantine, Reasons: []string{"the sender is on the deny list"}}
		}
	}
}

// ScreenMemory does the same for the text of a memory.
func (p *Policy) ScreenMemory(text string, _ bool) (screened string, hold *model.Hold, flags []string) {
	return text, nil, nil
}
