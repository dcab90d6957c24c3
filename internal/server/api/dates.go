package api

import (
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skein/skein/internal/base/userdate"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/service"
)

// Zoned is embedded in the input of each route that reads a date. It is exported so that huma sees its field.
type Zoned struct {
	Timezone string `query:"timezone" doc:"Where dates without an offset are read, such as Europe/Berlin or +02:00. By default UTC."`

	// zone is set by [route], before the handler runs.
	zone *time.Location
}

func (z *Zoned) loadZone() (err error) {
	z.zone, err = userdate.Zone(z.Timezone)
	return err
}

// withZone returns r with the caller's zone.
func (z *Zoned) withZone(r service.Request) service.Request {
	r.Zone = z.zone
	return r
}

// zoned is [scoped] for a body that has dates.
type zoned[T any] struct {
	Scope
	Zoned
	Body T
}

// A date is a time as the caller wrote it: in RFC 3339, or without an offset, as in 2026-03-31.
type date string

// Schema publishes the format date-time, so that generated clients use their type for instants.
// It does so as an extension, since huma would otherwise refuse the shorter forms.
func (date) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Extensions: map[string]any{"format": "date-time"}}
}

// start returns the instant at which a field's date begins, or the zero time if the field was left out.
func (z *Zoned) start(field string, d *date) (time.Time, error) {
	if d == nil {
		return time.Time{}, nil
	}
	t, err := service.ParseTime(string(*d), z.zone)
	if err != nil {
		return time.Time{}, errInField(field, err)
	}
	return t, nil
}

func errInField(field string, err error) error {
	return usererr.Errorf(usererr.Invalid, "%s: %v", field, err)
}
