package main

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// parseMoment reads a date, or a length of time from now in the given direction.
func parseMoment(value string, direction time.Duration) (time.Time, error) {
	length, err := time.ParseDuration(value)
	if days, ok := strings.CutSuffix(value, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		length = time.Duration(n) * 24 * time.Hour
	}
	if err == nil {
		return time.Now().Add(direction * length).Truncate(time.Second), nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04"} {
		if t, err := time.Parse(layout, value); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("write it like 24h, 90d, 2026-03-31 or 2026-03-31T09:00:00Z")
}
