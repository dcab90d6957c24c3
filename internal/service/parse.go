package service

import (
	"strconv"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/userdate"
	"github.com/skein/skein/internal/base/usererr"
)

// ParseTime reads a date or a time, in zone unless it has an offset. A date means its start.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	period, err := userdate.Parse(text, zone)
	return period.Start, err
}

// ParseAsOf is [ParseTime] for the question "what was so then?". There a date means its end, so
// that the answer includes what was learnt on that day.
func ParseAsOf(text string, zone *time.Location) (time.Time, error) {
	period, err := userdate.Parse(text, zone)
	if err != nil || period.End.Equal(period.Start) {
		return period.Start, err
	}
	return period.End.Add(-time.Microsecond), nil
}

// ParseMetadata reads entries of the form name=value.
func ParseMetadata(entries []string) (map[string]string, error) {
	metadata := map[string]string{}
	for _, entry := range entries {
		name, value, ok := strings.Cut(entry, "=")
		_, repeated := metadata[name]
		if !ok || repeated {
			return nil, usererr.New(usererr.Invalid, "write each entry of metadata as name=value, and each name once")
		}
		metadata[name] = value
	}
	return metadata, nil
}

// ParseLength is [time.ParseDuration] with days, as in 90d.
func ParseLength(value string) (time.Duration, error) {
	digits, inDays := strings.CutSuffix(value, "d")
	if !inDays {
		return time.ParseDuration(value)
	}
	days, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return 0, err
	}
	return time.Duration(days) * 24 * time.Hour, nil
}
