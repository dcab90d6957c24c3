package userdate

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A container has no zones of its own.

	"github.com/skein/skein/internal/base/usererr"
)

var (
	// zoneName is the form of IANA's names. It leaves out the other files in a system's folder of zones.
	zoneName = regexp.MustCompile(`^[A-Z][\w+-]{0,30}(/[A-Z][\w+-]{0,30}){0,2}$`)
	// zoneOffset matches +02:00, +0200 and +02, up to the 14 hours that are in use.
	zoneOffset = regexp.MustCompile(`^([+-])(0\d|1[0-4])(?::?([0-5]\d))?$`)
)

// Zone returns the time zone that a caller names: "Europe/Berlin", "UTC", or an offset such as "+02:00". No name means UTC.
// It never returns the machine's own zone, which a remote caller cannot know. The error is a [usererr.Invalid].
func Zone(name string) (*time.Location, error) {
	if name == "" || name == "Z" || strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	if parts := zoneOffset.FindStringSubmatch(name); parts != nil {
		return fixedZone(parts[1], parts[2], parts[3]), nil
	}
	isMachineZone := strings.HasPrefix(strings.ToLower(name), "local")
	if isMachineZone || !zoneName.MatchString(name) {
		return nil, unknownZone(name)
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, unknownZone(name)
	}
	return zone, nil
}

// fixedZone takes the parts that zoneOffset matched, so the numbers are valid or, for the minutes, empty.
func fixedZone(sign, hoursText, minutesText string) *time.Location {
	hours, _ := strconv.Atoi(hoursText)
	minutes, _ := strconv.Atoi(minutesText)
	seconds := hours*3600 + minutes*60
	if sign == "-" {
		seconds = -seconds
	}
	return time.FixedZone(fmt.Sprintf("%s%02d:%02d", sign, hours, minutes), seconds)
}

func unknownZone(name string) error {
	if strings.HasPrefix(name, " ") { // A + in a URL arrives as a space.
		return usererr.Errorf(usererr.Invalid, "%.60q is no time zone; in a URL, write + as %%2B", name)
	}
	return usererr.Errorf(usererr.Invalid, "%.60q is no time zone; write it like Europe/Berlin, UTC or +02:00", name)
}
