package calendar

import (
	"slices"
	"time"
)

// Moments returns when a zone's clocks show a time, which is written as if it were UTC. There are two, in order, where clocks go back.
// A time that is skipped where they go forward counts as the moment of the change, as it does for a Cron.
func Moments(wall time.Time, zone *time.Location) (moments []time.Time) {
	const day = 24 * time.Hour
	before, after := offsetAt(wall.Add(-day), zone), offsetAt(wall.Add(day), zone)
	for _, offset := range slices.Compact([]time.Duration{before, after}) {
		if moment := wall.Add(-offset); offsetAt(moment, zone) == offset {
			moments = append(moments, moment.In(zone))
		}
	}
	if len(moments) == 0 {
		change, _ := wall.Add(-before).In(zone).ZoneBounds()
		moments = append(moments, change)
	}
	return moments
}

func offsetAt(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// RepeatsWithin reports whether two moments of the series are less than gap apart, if the clocks never change.
func (c Cron) RepeatsWithin(gap time.Duration, from time.Time) bool {
	if c.wall == nil {
		return c.interval < gap
	}
	// Each day that matches has the same times. So many moments cover two such days, or show a shorter gap.
	moments := max(int(48*time.Hour/gap), 100)
	last := c.nextAt(from, 0)
	for range moments {
		next := c.nextAt(last, 0)
		if next.IsZero() {
			break
		}
		if next.Sub(last) < gap {
			return true
		}
		last = next
	}
	return false
}
