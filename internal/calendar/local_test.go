package calendar_test

import (
	"testing"
	"time"

	"github.com/parley/parley/internal/calendar"
	"github.com/parley/parley/internal/testing/expect"
)

func TestMomentsAcrossChangesOfTheClocks(t *testing.T) {
	for _, c := range []struct {
		zone, wall string
		want       []string
	}{
		{"Europe/Berlin", "2030-07-01 09:00:00", []string{"2030-07-01T09:00:00+02:00"}},
		{"Europe/Berlin", "2030-03-31 09:00:00", []string{"2030-03-31T09:00:00+02:00"}},
		{"Europe/Berlin", "2030-03-31 02:30:00", []string{"2030-03-31T03:00:00+02:00"}},
		{"Europe/Berlin", "2030-10-27 02:30:00", []string{"2030-10-27T02:30:00+02:00", "2030-10-27T02:30:00+01:00"}},
		{"America/New_York", "2030-03-10 02:30:00", []string{"2030-03-10T03:00:00-04:00"}},
		{"America/New_York", "2030-11-03 01:00:00", []string{"2030-11-03T01:00:00-04:00", "2030-11-03T01:00:00-05:00"}},
		{"Australia/Lord_Howe", "2030-10-06 02:15:00", []string{"2030-10-06T02:30:00+11:00"}},
		{"Pacific/Apia", "2011-12-30 12:00:00", []string{"2011-12-31T00:00:00+14:00"}},
	} {
		wall, err := time.Parse(time.DateTime, c.wall)
		expect.NoError(t, err)
		var got []string
		for _, moment := range calendar.Moments(wall, calendar.FirstZone(c.zone)) {
			got = append(got, moment.Format(time.RFC3339))
		}
		expect.Equal(t, c.zone+" "+c.wall, got, c.want)
	}
}

func TestRepeatsWithinFindsAnyShortGap(t *testing.T) {
	for expression, want := range map[string]bool{
		"* * * * *": true, "*/5 * * * *": false, "*/7 * * * *": true, "0,1 9 1 1 *": true, "0,58 0,23 * * 1,2": true, "0,58 0,23 * * 1": false,
		"*/10 0 9 * * *": true, "@every 4m": true, "@every 5m": false, "@yearly": false, "0 0 29 2 *": false,
	} {
		series, err := calendar.ParseCron(expression, time.UTC)
		expect.NoError(t, err)
		expect.Equal(t, expression, series.RepeatsWithin(5*time.Minute, time.Now()), want)
	}
}
