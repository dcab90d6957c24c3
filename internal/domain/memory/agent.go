package memory

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// An Agent is whoever reads or writes.
type Agent struct {
	// Name owns private memories. Writer is the same with its key, as the audit log has it.
	Name, Writer, Trace string
	// Trust is the highest authority that it can give a memory.
	Trust model.Authority
	// Admin pins rules, and may look at, change and remove what others wrote.
	Admin, Vault bool
}

// recalls reports whether r can be among the agent's answers.
func (a Agent) recalls(r *record) bool {
	return (r.Type != Vault || a.Vault) && (!r.Private || r.Owner == a.Name)
}

// sees reports whether the agent may look at r by its id. What is held is for admins and its owner.
func (a Agent) sees(r *record, usable bool) bool {
	if a.Admin {
		return r.Type != Vault || a.Vault
	}
	return a.recalls(r) && (usable || r.Owner == a.Name)
}

// mayChange reports whether the agent may correct r. New words inherit r's authority, so an
// agent may not correct a memory that someone of higher trust has asserted too.
func (a Agent) mayChange(r *record) bool {
	outranks := func(other assertion) bool { return other.Upheld || other.Authority.Rank() > a.Trust.Rank() }
	return a.Admin || r.Owner == a.Name && !r.Pinned && !slices.ContainsFunc(r.Assertions, outranks)
}
