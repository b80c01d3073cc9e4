// Package calendar reads cron expressions and opening hours, and places them in a time zone.
package calendar

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // A container may have no zone files.

	"github.com/robfig/cron/v3"
)

const (
	maxExpression = 200
	everyHour     = 1<<24 - 1
)

// Zone finds an IANA time zone. The empty name is UTC.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	// The nodes of a cluster may differ in what is local.
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf("%.64q is not a time zone's name such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

// Cron is a series of moments.
type Cron struct {
	// wall matches times on the wall clock, written as if they were UTC. It is nil for an interval.
	wall     *cron.SpecSchedule
	interval time.Duration
	zone     *time.Location
}

// ParseCron reads five fields, or six with the seconds first, or a name such as @daily or "@every 10m".
func ParseCron(expression string, zone *time.Location) (Cron, error) {
	fields := strings.Fields(strings.ToLower(expression))
	switch {
	case len(expression) > maxExpression:
		return Cron{}, fmt.Errorf("it is over %d characters", maxExpression)
	case strings.Contains(expression, "="):
		return Cron{}, errors.New("a time zone goes in timezone")
	case len(fields) >= 5:
		fields[len(fields)-1] = withSundayAsZero(fields[len(fields)-1])
	}
	parser := cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
	parsed, err := parser.Parse(strings.Join(fields, " "))
	c := Cron{zone: zone}
	switch parsed := parsed.(type) {
	case cron.ConstantDelaySchedule:
		// The parser rounds anything shorter up to a second.
		if written, _ := time.ParseDuration(fields[1]); written < time.Second {
			err = errors.New("the interval is under a second")
		}
		c.interval = parsed.Delay
	case *cron.SpecSchedule:
		parsed.Location = time.UTC
		c.wall = parsed
		// The parser's own search would walk through five years of an empty field second by second.
		if parsed.Second == 0 || parsed.Minute == 0 || parsed.Hour == 0 || c.Next(time.Now()).IsZero() {
			err = errors.New("there is no such date")
		}
	}
	return c, err
}

// withSundayAsZero admits crontab's other number for Sunday, which the parser does not know.
func withSundayAsZero(weekdays string) string {
	days := strings.Split(weekdays, ",")
	for i, day := range days {
		if day == "7" {
			days[i] = "0"
		} else if upToSunday := regexp.MustCompile(`^([0-6]|[a-z]+)-(7|sun)$`).FindStringSubmatch(day); upToSunday != nil {
			days[i] = upToSunday[1] + "-6,0"
		}
	}
	return strings.Join(days, ",")
}

// Next is the first moment later than after, or zero if there is none.
//
// Where clocks go forward, say from 02:00 to 03:00, a job set for 02:30 runs once, at 03:00. Where they go back, a time
// that comes twice counts the first time. An expression for every hour is not adjusted: it follows the hours as they pass.
func (c Cron) Next(after time.Time) time.Time {
	if c.wall == nil {
		return after.Truncate(c.interval).Add(c.interval).UTC()
	}
	adjusted := c.wall.Hour&everyHour != everyHour
	// Each round searches one period in which the zone's offset is constant.
	for at, from := after, after; ; {
		start, end := at.In(c.zone).ZoneBounds()
		if !end.IsZero() && !end.After(at) {
			end = at.Add(24 * time.Hour) // ZoneBounds ends a leap year a day early.
		}
		offset := offsetAt(at, c.zone)
		if justBefore := start.Add(-time.Second); adjusted && !start.IsZero() {
			earlier := offsetAt(justBefore, c.zone)
			if repeatedUntil := justBefore.Add(earlier - offset); repeatedUntil.After(from) {
				from = repeatedUntil
			}
			if skipped := c.nextAt(justBefore, earlier); after.Before(start) && !skipped.IsZero() && skipped.Before(start.Add(offset-earlier)) {
				return start.UTC()
			}
		}
		if next := c.nextAt(from, offset); end.IsZero() || next.Before(end) {
			return next
		}
		at, from = end, end.Add(-time.Second)
	}
}

// nextAt is Next under a constant offset from UTC.
func (c Cron) nextAt(after time.Time, offset time.Duration) time.Time {
	wall := c.wall.Next(after.UTC().Add(offset))
	if wall.IsZero() {
		return wall
	}
	return wall.Add(-offset)
}
