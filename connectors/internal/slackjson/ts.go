package slackjson

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// A TS is Slack's timestamp, in microseconds. It is also a message's name within
// its channel, so it never passes through a float. Zero means none.
type TS int64

var tsForm = regexp.MustCompile(`^"?(\d{1,12})(?:\.(\d{1,6}))?"?$`)

// At returns the timestamp of a time, and zero for any time before 1970.
func At(t time.Time) TS { return TS(max(0, t.UnixMicro())) }

// Time returns the zero time for the zero TS.
func (ts TS) Time() time.Time {
	if ts == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(ts)).UTC()
}

func (ts TS) String() string { return fmt.Sprintf("%d.%06d", ts/1e6, ts%1e6) }

// MarshalText writes Slack's form.
func (ts TS) MarshalText() ([]byte, error) { return []byte(ts.String()), nil }

// UnmarshalJSON takes a string or a number, and anything else as zero.
func (ts *TS) UnmarshalJSON(text []byte) error { return ts.UnmarshalText(text) }

// UnmarshalText is UnmarshalJSON for the keys of a map.
func (ts *TS) UnmarshalText(text []byte) (err error) {
	var micros int64
	if parts := tsForm.FindSubmatch(text); parts != nil {
		micros, err = strconv.ParseInt(string(parts[1])+(string(parts[2]) + "000000")[:6], 10, 64)
	}
	*ts = TS(micros)
	return err
}
