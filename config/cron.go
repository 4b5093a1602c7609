package config

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for systems without a zone database

	"github.com/adhocore/gronx"
)

// Cron is a valid cron expression in a time zone.
type Cron struct {
	expression string
	zone       *time.Location
	// hourly says that it runs through a clock change by real time, rather than
	// once for each time on the clock.
	hourly bool
}

// ParseCron takes five fields, or a name such as @daily. zone, if not empty,
// overrides the fallback.
func ParseCron(expression, zone string, fallback *time.Location) (Cron, error) {
	location, err := loadZone(zone, fallback)
	c := Cron{expression: strings.TrimSpace(expression), zone: location}
	if err != nil {
		return c, err
	}
	fields, err := gronx.Segments(c.expression) // with seconds first
	named := strings.HasPrefix(c.expression, "@")
	if err != nil || !named && len(strings.Fields(c.expression)) != 5 || fields[0] != "0" || !mend(fields[1:]) {
		return c, fmt.Errorf(`%q is not a cron expression: give five fields, minute hour day month weekday, such as "0 7 * * 1-5"`, expression)
	}
	c.expression = strings.Join(fields[1:], " ")
	if c.hourly = strings.HasPrefix(fields[2], "*"); c.Next(time.Now()).IsZero() {
		return c, fmt.Errorf("%q names no day that exists", expression)
	}
	return c, nil
}

// mend respells five fields where gronx reads them otherwise than cron does,
// and reports whether they are valid. It checks the items of a list one by
// one, since gronx stops at the first that matches the present moment.
func mend(fields []string) bool {
	const weekday = 4
	for i, field := range fields {
		items := strings.Split(field, ",")
		for j, item := range items {
			span, _, _ := strings.Cut(item, "/")
			if i == weekday && span != "0-0" && strings.HasSuffix(span, "-0") { // as in FRI-SUN
				items[j] = strings.Replace(item, "-0", "-7", 1)
			}
			alone := []string{"*", "*", "*", "*", "*"}
			alone[i] = items[j]
			if strings.Count(item, "-") > 1 || strings.Count(item, "/") > 1 || !gronx.IsValid(strings.Join(alone, " ")) {
				return false
			}
		}
		if fields[i] = strings.Join(items, ","); items[0] == "*" {
			fields[i] = "*"
		}
	}
	return true
}

// Next is the first due time after a moment, or zero if there is none. A time
// that the clocks skip is due as they jump, and one that they repeat is due the
// first time round.
func (c Cron) Next(after time.Time) time.Time {
	for period := after.In(c.zone); ; { // each has one offset from UTC
		start, end := period.ZoneBounds()
		offset := offsetAt(period)
		if repeated := start.Add(offsetAt(start.Add(-time.Second)) - offset); !c.hourly && repeated.After(start) && repeated.After(after) {
			after = repeated.Add(-time.Second)
		}
		wall, err := gronx.NextTickAfter(c.expression, after.UTC().Add(offset).Truncate(time.Minute).Add(time.Minute), true)
		if err != nil {
			return time.Time{}
		}
		next := wall.Add(-offset).In(c.zone)
		switch {
		case end.IsZero() || next.Before(end):
			return next
		case !c.hourly && next.Before(end.Add(offsetAt(end)-offset)):
			return end
		}
		period, after = end, end.Add(-time.Second)
	}
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// loadZone gives the fallback for an empty name, and beside an error.
func loadZone(name string, fallback *time.Location) (*time.Location, error) {
	if name == "" {
		return fallback, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return fallback, fmt.Errorf("%q is not a time zone: use a name such as Europe/Paris", name)
	}
	return zone, nil
}
