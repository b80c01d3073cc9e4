package reminder

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"

	"github.com/parley/parley/internal/calendar"
	"github.com/parley/parley/wire"
)

const (
	// minRepeat and minPromptRepeat are the shortest times between two ticks of a reminder, and of one that runs a turn.
	minRepeat       = 5 * time.Minute
	minPromptRepeat = 15 * time.Minute
	maxYearsAhead   = 10
)

func invalid(format string, args ...any) error {
	return wire.Errorf(wire.CodeInvalidRequest, format, args...)
}

// firstTime resolves when a reminder first comes. now is in the reminder's zone. The remark, if any, is about a change of the clocks.
func (r request) firstTime(now time.Time) (at time.Time, remark string, err error) {
	given := slices.DeleteFunc([]string{r.At, r.In, r.Cron}, func(value string) bool { return value == "" })
	switch {
	case len(given) != 1:
		err = invalid("give exactly one of at, in and cron")
	case r.At != "":
		at, remark, err = parseAt(strings.ToUpper(strings.TrimSpace(r.At)), now)
	case r.In != "":
		at, err = parseIn(r.In, now)
	default:
		at, err = r.firstTick(now)
	}
	switch {
	case err != nil:
	case !at.After(now):
		err = invalid("%s is in the past: it is now %s", spell(at.In(now.Location())), spell(now))
	case at.After(now.AddDate(maxYearsAhead, 0, 0)):
		err = invalid("a reminder may be at most %d years ahead", maxYearsAhead)
	}
	return at.In(now.Location()), remark, err
}

func parseAt(written string, now time.Time) (at time.Time, remark string, err error) {
	written = strings.Replace(written, " ", "T", 1)
	if moment, ok := parseAny(written, time.RFC3339, "2006-01-02T15:04Z07:00"); ok {
		return moment, "", nil
	}
	if wall, ok := parseAny(written, "2006-01-02T15:04:05", "2006-01-02T15:04"); ok {
		at, remark = place(wall, now)
		return at, remark, nil
	}
	// A time of day alone is the next such time.
	if wall, ok := parseAny(now.Format(time.DateOnly)+" "+written, time.DateTime, "2006-01-02 15:04"); ok {
		if at, remark = place(wall, now); !at.After(now) {
			at, remark = place(wall.AddDate(0, 0, 1), now)
		}
		return at, remark, nil
	}
	return at, "", invalid("at must be a date and a time that exist, written as %s", now.AddDate(0, 0, 1).Format(time.DateOnly)+"T09:00")
}

func parseAny(written string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, written); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}

// place finds a time on the wall clock in now's zone.
func place(wall, now time.Time) (at time.Time, remark string) {
	moments := calendar.Moments(wall, now.Location())
	switch first := moments[0]; {
	case len(moments) > 1 && first.After(now):
		return first, "The clocks go back then, so that time comes twice. This is the first."
	case len(moments) > 1:
		return moments[1], "The clocks go back then, so that time comes twice. This is the second."
	case first.Format(time.DateTime) != wall.Format(time.DateTime):
		return first, "The clocks go forward then and skip " + wall.Format("15:04") + ", so it comes as they change."
	default:
		return first, ""
	}
}

// spelledUnit matches a unit as a word, such as "minutes". Its group is the unit's letter.
var spelledUnit = regexp.MustCompile(`(?:(s)ec(?:ond)?|(m)in(?:ute)?|(h)(?:ou)?r|(d)ay|(w)eek)s?`)

// capitalM matches the unit M, but no word that has the letter.
var capitalM = regexp.MustCompile(`[\d\s]M(?:$|\PL)`)

func parseIn(written string, now time.Time) (time.Time, error) {
	if capitalM.MatchString(written) {
		return time.Time{}, invalid("M could mean months or minutes: write minutes as 10m, and for months give a date in at")
	}
	short := spelledUnit.ReplaceAllString(strings.ToLower(written), "$1$2$3$4$5")
	wait, err := str2duration.ParseDuration(strings.Join(strings.Fields(short), ""))
	if err != nil || wait < time.Second {
		return time.Time{}, invalid("in must be a second or more, written as 90s, 10m, 1h30m, 3d or 2w")
	}
	return now.Add(wait), nil
}

func (r request) firstTick(now time.Time) (time.Time, error) {
	series, err := calendar.ParseCron(r.Cron, now.Location())
	if err != nil {
		return time.Time{}, invalid("cron must be five fields, such as \"0 9 * * 1-5\" for 09:00 on weekdays (%.200s)", err.Error())
	}
	shortest := minRepeat
	if r.Prompt {
		shortest = minPromptRepeat
	}
	if series.RepeatsWithin(shortest, now) {
		return time.Time{}, invalid("such a reminder may repeat at most every %.0f minutes", shortest.Minutes())
	}
	return series.Next(now), nil
}

// spell writes a moment out in its own zone, with its seconds if it has any.
func spell(at time.Time) string {
	layout := "Monday 2006-01-02 at 15:04"
	if at.Second() != 0 {
		layout += ":05"
	}
	return at.Format(layout) + " (" + at.Location().String() + ")"
}
