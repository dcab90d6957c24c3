package config

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // A container has no zones of its own.

	"github.com/robfig/cron/v3"
)

var defaultSchedule = cron.Every(5 * time.Minute)

// Timing holds a source's schedule, since, reconcile and timezone, parsed.
type Timing struct {
	Schedule  cron.Schedule
	Since     time.Time
	Reconcile time.Duration
	Zone      *time.Location
}

func (s *Source) parseTiming(t table) (err error) {
	s.Schedule = defaultSchedule
	if t.has("schedule") {
		if s.Schedule, err = parseSchedule(s.ScheduleText); err != nil {
			return t.errorf("schedule", "%w", err)
		}
	}
	if t.has("since") {
		if s.Since, err = parseDate(s.SinceValue); err != nil {
			return t.errorf("since", "%w", err)
		}
	}
	if t.has("reconcile") {
		if s.Reconcile, err = time.ParseDuration(s.ReconcileText); err != nil || s.Reconcile <= 0 {
			return t.errorf("reconcile", `%q is no length of time; write it like "90m" or "24h"`, s.ReconcileText)
		}
	}
	if s.Zone, err = time.LoadLocation(s.ZoneText); err != nil {
		return t.errorf("timezone", `%q is no time zone; write it like "Europe/Berlin" or "Local"`, s.ZoneText)
	}
	return nil
}

// A lease leaves time for a few renewals, and keeps no work waiting for long.
const minLease, maxLease = 2 * time.Second, time.Hour

func (c *Config) parseLease(t table) (err error) {
	if !t.has("lease") {
		return nil
	}
	if c.Lease, err = time.ParseDuration(c.LeaseText); err != nil || c.Lease < minLease || c.Lease > maxLease {
		return t.errorf("lease", `lease takes a time from 2 seconds to an hour; write it like "30s"`)
	}
	return nil
}

// parseSchedule takes five fields or a form such as "@every 30s", in local time or
// behind CRON_TZ=ZONE.
func parseSchedule(spec string) (s cron.Schedule, err error) {
	spec = strings.TrimSpace(spec)
	if strings.Contains(spec, "TZ=") && !strings.Contains(spec, " ") {
		err = errors.New("it has only a zone") // The library would panic.
	} else if strings.Contains(spec, "@every -") {
		err = errors.New("it is negative")
	} else if s, err = cron.ParseStandard(spec); err == nil && s.Next(time.Now()).IsZero() {
		err = errors.New("that day never comes")
	}
	if err != nil {
		return nil, fmt.Errorf(`%q is no schedule (%w); write it like "*/5 * * * *", "@every 30s" or "CRON_TZ=Europe/Paris 0 6 * * *"`, spec, err)
	}
	return s, nil
}

// parseDate takes one of TOML's dates, or the same in quotes. No zone means UTC.
func parseDate(value any) (time.Time, error) {
	if t, ok := value.(time.Time); ok {
		return t, nil
	}
	text := fmt.Sprint(value)
	for _, layout := range []string{time.DateOnly, "2006/01/02", time.RFC3339, "2006-01-02T15:04:05", time.DateTime} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is no date; put the year first, as in 2026-01-31 or 2026-01-31T09:00:00Z", text)
}
