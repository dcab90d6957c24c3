package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/query/about"
	"github.com/skein/skein/internal/store"
)

// An AmbiguousError says that a name fits several people or entities.
type AmbiguousError struct {
	error
	// Choices are the first of them.
	Choices []Choice
}

func (e *AmbiguousError) Unwrap() error { return e.error }

// A Choice is one of the people and entities that a name fits.
type Choice struct {
	Collection string
	ID         model.ID
	// Kind is "person", or that of the entity.
	Kind     string
	Name     model.Address
	Messages int
}

const maxChoices = 20

func choiceOf(subject about.Subject) Choice {
	if e := subject.Entity; e != nil {
		return Choice{Collection: e.Collection, ID: e.ID, Kind: e.Kind, Name: model.Address{Name: e.Name}, Messages: e.Messages}
	}
	p := subject.Person
	name := model.Address{Name: p.Name, Address: p.Handles[0].Address}
	return Choice{Collection: subject.View.Name(), ID: p.ID, Kind: "person", Name: name, Messages: p.Messages}
}

// oneSubject returns the person or entity that a name means, or an [AmbiguousError].
func (s *Session) oneSubject(ctx context.Context, views []store.View, name string) (about.Subject, error) {
	if strings.TrimSpace(name) == "" {
		return about.Subject{}, usererr.New(usererr.Invalid, "there is no name; give an address, a name, a domain or a reference")
	}
	var found []about.Subject
	for _, v := range views {
		fits, err := about.Find(ctx, v, name)
		if err != nil {
			return about.Subject{}, err
		}
		found = append(found, fits...)
	}
	if slices.ContainsFunc(found, func(f about.Subject) bool { return f.Exact }) {
		found = slices.DeleteFunc(found, func(f about.Subject) bool { return !f.Exact })
	}
	switch len(found) {
	case 0:
		return about.Subject{}, s.notFound(ctx, views, "no person, organisation or reference has that name; search for it instead")
	case 1:
		return found[0], nil
	}
	var choices []Choice
	for _, f := range found {
		choices = append(choices, choiceOf(f))
	}
	slices.SortStableFunc(choices, func(a, b Choice) int { return cmp.Compare(b.Messages, a.Messages) })
	err := usererr.New(usererr.Conflict, "that fits several people or entities; use an id from the list of people or of entities")
	return about.Subject{}, &AmbiguousError{error: err, Choices: first(choices, maxChoices)}
}
