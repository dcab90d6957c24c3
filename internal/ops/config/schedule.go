package config

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

var defaultSchedule = cron.Every(5 * time.Minute)

// parseSchedule takes five fields or a form such as "@every 30s", in local time or
// after CRON_TZ=ZONE.
func parseSchedule(spec string) (cron.Schedule, error) {
	spec = strings.TrimSpace(spec)
	schedule, err := parseCron(spec)
	if err != nil {
		const examples = `"*/5 * * * *", "@every 30s" or "CRON_TZ=Europe/Paris 0 6 * * *"`
		return nil, fmt.Errorf("%q is no schedule (%w); write it like %s", spec, err, examples)
	}
	return schedule, nil
}

// parseCron adds the checks that the library lacks.
func parseCron(spec string) (cron.Schedule, error) {
	if strings.Contains(spec, "TZ=") && !strings.Contains(spec, " ") {
		return nil, errors.New("it has only a zone") // The library would panic.
	}
	if strings.Contains(spec, "@every -") {
		return nil, errors.New("it is negative")
	}
	schedule, err := cron.ParseStandard(spec)
	if err != nil {
		return nil, err
	}
	if schedule.Next(time.Now()).IsZero() {
		return nil, errors.New("that day never comes")
	}
	return schedule, nil
}
