package reminder_test

import (
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
)

func TestTimesAreResolvedInThePersonsZone(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", create+`{"text":"x","in":"1h"}`)
		expect.Contains(t, result(g), "Saturday 2000-01-01 at 01:00 (UTC)", "agent's default", "/timezone")
		g.Command(g.Ada, "c", "/timezone Berlin")
		g.Send(g.Ada, "c", "use current_time {}")
		expect.Equal(t, "now", result(g), "It is Saturday 2000-01-01 at 01:00 (Europe/Berlin), which is 2000-01-01T01:00:00+01:00.")
		for when, want := range map[string]string{
			`"at":"2000-01-02T09:00"`:                    "set for Sunday 2000-01-02 at 09:00 (Europe/Berlin).",
			`"at":"2000-07-02 09:00:30","in":""`:         "Sunday 2000-07-02 at 09:00:30 (Europe/Berlin)",
			`"at":"2000-07-02T09:00:00Z"`:                "Sunday 2000-07-02 at 11:00 (Europe/Berlin)",
			`"at":"2000-01-02T09:00","timezone":"tokyo"`: "Sunday 2000-01-02 at 09:00 (Asia/Tokyo)",
			`"at":"00:30"`:                               "Sunday 2000-01-02 at 00:30",
			`"at":"9:00"`:                                "Saturday 2000-01-01 at 09:00",
			`"at":"2000-03-26T02:30"`:                    "at 03:00 (Europe/Berlin). The clocks go forward",
			`"at":"2000-10-29T02:30"`:                    "This is the first",
			`"in":"1 day 2 hours 30 mins"`:               "Sunday 2000-01-02 at 03:30",
			`"cron":"0 9 * * 1-5"`:                       "Monday 2000-01-03 at 09:00 (Europe/Berlin), and then repeats",
			`"at":"2000-01-01T00:59"`:                    "is in the past: it is now Saturday 2000-01-01 at 01:00",
			`"at":"2000-02-30T09:00"`:                    "a date and a time that exist",
			`"at":"2011-01-01T09:00"`:                    "at most 10 years",
			`"in":"1M"`:                                  "months or minutes",
			`"in":"1 M 2d"`:                              "months or minutes",
			`"in":"5 Minutes"`:                           "Saturday 2000-01-01 at 01:05",
			`"in":"-5m"`:                                 "a second or more",
			`"in":"1m","cron":"@daily"`:                  "exactly one",
			`"prompt":true`:                              "exactly one",
			`"in":"1m","timezone":"Mars"`:                "timezone must be",
			`"in":"1m","text":" "`:                       "between 1 and 1000",
			`"in":"1m","person":"bob"`:                   "do not fit the tool",
			`"cron":"daily"`:                             "five fields",
			`"cron":"* * * * *"`:                         "at most every 5 minutes",
			`"cron":"*/10 * * * *","prompt":true`:        "at most every 15 minutes",
		} {
			g.Send(g.Ada, "c", create+`{"text":"x",`+when+`}`)
			expect.Contains(t, result(g), want)
			expect.Equal(t, "speaks of a default", strings.Contains(result(g), "default"), false, when)
		}
	})
}

func TestARepeatingOneKeepsItsLocalTimeWhenTheClocksChange(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		g.Restart(84 * 24 * time.Hour)
		set(t, g, g.Ada, "c", `{"text":"x","cron":"0 9 * * *","timezone":"Europe/Berlin"}`)
		next := func() string {
			return chattest.Must(g.Chat.Reminders(t.Context(), g.Ada, "", 1))[0].NextAt.UTC().Format(time.DateTime)
		}
		expect.Equal(t, "in winter", next(), "2000-03-25 08:00:00")
		g.Restart(8 * time.Hour)
		expect.Equal(t, "in summer", next(), "2000-03-26 07:00:00")
	})
}
