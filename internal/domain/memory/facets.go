package memory

import (
	"strconv"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// The store finds memories by facets, which this file defines. A user's text goes into a
// facet only as a digest.

// These facets mark the few memories that some question is about.
const (
	pinnedFacet  = "pinned"
	expiresFacet = "expires"
	// waitingFacet marks those that are held or in review.
	waitingFacet = "waiting"
	// heldSourceFacet marks those with a source message that is held.
	heldSourceFacet = "held-source"
	// narrowableFacet marks those that a narrowed key may be able to see.
	narrowableFacet = "narrowable"
)

func typeFacet(name string) string       { return "type:" + name }
func subjectFacet(subject string) string { return "subject:" + model.Digest(fold(subject)) }
func keyFacet(key string) string         { return "key:" + model.Digest(fold(key)) }
func metadataFacet(name, value string) string {
	return "metadata:" + model.Digest(strconv.Quote(name), value)
}

// formerFacet marks a memory of which only an earlier version has a facet.
func formerFacet(facet string) string { return "former-" + facet }

// A link is a facet by which a write finds the memories that it may affect: the other values of
// its fact, the memories that name it, and one that it repeats.

func slotLink(slot string) string       { return "slot:" + model.Digest(slot) }
func sourceLink(id model.ID) string     { return "source:" + id.String() }
func supersedesLink(id model.ID) string { return "supersedes:" + id.String() }

// repeatLink is the same for memories that tell the same readers the same thing, for as long.
func (r *record) repeatLink() string {
	v := r.latest()
	readers := "shared"
	if r.Private {
		readers = "private to " + strconv.Quote(r.Owner)
	}
	expires := v.Expires.UTC().Format(time.RFC3339Nano)
	subject := strconv.Quote(fold(r.Subject))
	return "repeat:" + model.Digest(r.Type, strconv.FormatBool(r.Pinned), readers, expires,
		subject, strconv.Quote(r.slot()), fold(v.Text))
}

func (r *record) links() []string {
	links := []string{r.repeatLink()}
	if slot := r.slot(); slot != "" {
		links = append(links, slotLink(slot))
	}
	for _, s := range r.sources() {
		links = append(links, sourceLink(s.ID))
	}
	for _, id := range r.supersedes() {
		links = append(links, supersedesLink(id))
	}
	return links
}

// facets returns those of r's facets that do not depend on other memories.
func (r *record) facets() []string {
	facets := append(r.links(), typeFacet(r.Type), subjectFacet(r.Subject), keyFacet(r.Key))
	latest := r.latest()
	for _, v := range r.Versions {
		for name, value := range v.Metadata {
			facet := metadataFacet(name, value)
			if now, kept := latest.Metadata[name]; !kept || now != value {
				facet = formerFacet(facet)
			}
			facets = append(facets, facet)
		}
	}
	if r.Pinned {
		facets = append(facets, pinnedFacet)
	}
	if !latest.Expires.IsZero() {
		facets = append(facets, expiresFacet)
	}
	if len(r.heldSources()) > 0 {
		facets = append(facets, heldSourceFacet)
	}
	if r.Pinned || len(r.sources()) > 0 && len(r.sourceIDs(FromMemory)) == 0 {
		facets = append(facets, narrowableFacet)
	}
	return facets
}

// A class is a set of statuses that a query selects by. A private memory can change a shared
// one's status for its owner alone, so a memory is in a class for everyone, or for one agent,
// or for everyone but some agents.
type class string

const (
	// currentClass includes what has expired, since no write marks that moment.
	currentClass class = "current"
	// recallableClass holds the current and the superseded.
	recallableClass class = "recallable"
	// usableClass holds all that can have been current at some time.
	usableClass class = "usable"
)

var classes = []class{currentClass, recallableClass, usableClass}

func (c class) includes(s Status, usable bool) bool {
	switch c {
	case currentClass:
		return s == Current
	case recallableClass:
		return s == Current || s == Superseded
	}
	return usable
}

func (c class) forAll() string             { return string(c) }
func (c class) forOne(agent string) string { return string(c) + "-for:" + model.Digest(agent) }
func (c class) notFor(agent string) string { return string(c) + "-not-for:" + model.Digest(agent) }

// filter passes the memories that an agent can recall, and that are in the class for it.
func (c class) filter(agent Agent) store.Filter {
	f := store.Filter{Any: [][]string{{c.forAll(), c.forOne(agent.Name)}}, Without: []string{c.notFor(agent.Name)}}
	if !agent.Vault {
		f.Without = append(f.Without, typeFacet(Vault))
	}
	return f
}

// statusFacets returns those of r's facets that follow from the replay.
func (snap *snapshot) statusFacets(r *record) []string {
	var facets []string
	status := snap.own(r).status
	if status == Held || status == InReview {
		facets = append(facets, waitingFacet)
	}
	for _, c := range classes {
		included := c.includes(status, snap.usable[r.ID])
		if r.Private {
			if included {
				facets = append(facets, c.forOne(r.Owner))
			}
			continue
		}
		if included {
			facets = append(facets, c.forAll())
		}
		for _, owner := range snap.privateOwners {
			forOwner := c.includes(snap.states(owner, time.Time{})[r.ID].status, snap.usable[r.ID])
			if forOwner && !included {
				facets = append(facets, c.forOne(owner))
			} else if included && !forOwner {
				facets = append(facets, c.notFor(owner))
			}
		}
	}
	return facets
}

// having passes the memories with a facet.
func having(facet string) store.Filter { return store.Filter{With: []string{facet}} }
