package mcpserver

import (
	"time"

	"github.com/skein/skein/internal/base/userdate"
	"github.com/skein/skein/internal/service/brief"
)

// A zone is the argument timezone. If that is left out, the location is nil, which means UTC.
type zone struct{ location *time.Location }

func (z *zone) UnmarshalText(name []byte) (err error) {
	z.location, err = userdate.Zone(string(name))
	return err
}

// zoned holds the argument of every tool that reads a date.
type zoned struct {
	Timezone zone `json:"timezone,omitzero" jsonschema:"For dates, such as Europe/Berlin; by default UTC"`
}

// zonedPaging takes the place of [paging] in a tool that reads a date.
type zonedPaging struct {
	zoned
	paging
}

func (p zonedPaging) request(limit int) brief.Request {
	r := p.paging.request(limit)
	r.Zone = p.Timezone.location
	return r
}

// parseTime reads an argument with one of the service's parsers. "" gives the zero time.
func (z zoned) parseTime(argument, value string, parse func(string, *time.Location) (time.Time, error)) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	t, err := parse(value, z.Timezone.location)
	if err != nil {
		return time.Time{}, invalid("the argument %s is not a date; write it like 2026-03-31 or 2026-03-31T09:00:00Z", argument)
	}
	return t, nil
}
