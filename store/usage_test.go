package store

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/parley/parley/wire"
)

// spend books the charges, and then moves all of today's usage to day.
func (f fixture) spend(day string, charges ...Charge) {
	f.t.Helper()
	f.must(f.Settle(f.t.Context(), Turn{}, Spent{Charges: charges}))
	for _, table := range []string{"usage", "usage_sums"} {
		f.must(f.writeOne(f.t.Context(), `UPDATE `+table+` SET day = $1 WHERE day = $2`, day, Day(time.Now())))
	}
}

// sumOf answers a query the long way.
func sumOf(ledger map[string][]Charge, u UsageQuery) []UsageRow {
	groups := map[[5]string]UsageRow{}
	for day, charges := range ledger {
		for _, c := range charges {
			a := c.Account
			if a.Tenant != u.Tenant || cmp.Or(u.Person, a.Person) != a.Person || cmp.Or(u.AgentID, a.AgentID) != a.AgentID || day < u.From || day > u.To {
				continue
			}
			key := [5]string{day, a.Person, a.AgentID, a.Channel, c.Model}
			for i, wanted := range []bool{u.ByDay, u.ByPerson, u.ByAgent, u.ByChannel, u.ByModel} {
				if !wanted {
					key[i] = ""
				}
			}
			row := groups[key]
			row.Day, row.Person, row.AgentID, row.Channel, row.Model = key[0], key[1], key[2], key[3], key[4]
			row.Calls++
			row.Cost += c.Cost
			row.Tokens.Input += c.Tokens.Input
			row.Tokens.Total += c.Tokens.Input
			groups[key] = row
		}
	}
	var rows []UsageRow
	for i, key := range slices.SortedFunc(maps.Keys(groups), func(a, b [5]string) int { return slices.Compare(a[:], b[:]) }) {
		if i >= u.Offset && len(rows) < u.Limit {
			rows = append(rows, groups[key])
		}
	}
	return rows
}

func usageReportsAddUp(f fixture) {
	f.open()
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(prefix string, count int) string { return fmt.Sprintf("%s%02d", prefix, random.IntN(count)) }
	ledger := map[string][]Charge{}
	for i := range 5 {
		day := fmt.Sprint("2020-01-0", i+1)
		for range 40 {
			ledger[day] = append(ledger[day], Charge{
				Account: Account{pick("t", 2), pick("p", 20), pick("a", 2), pick("c", 2)}, Model: pick("m", 2),
				Tokens: wire.Tokens{Input: random.Int64N(100)}, Cost: random.Int64N(100),
			})
		}
		f.spend(day, ledger[day]...)
	}
	for by := range 32 {
		for _, account := range []Account{{Tenant: "t00"}, {Tenant: "t00", Person: "p03"}, {Tenant: "t01", AgentID: "a01"}} {
			u := UsageQuery{
				Account: account, From: "2020-01-02", To: "2020-01-04", Limit: 1 + random.IntN(6), Offset: random.IntN(3) * random.IntN(8),
				ByDay: by&1 != 0, ByPerson: by&2 != 0, ByAgent: by&4 != 0, ByChannel: by&8 != 0, ByModel: by&16 != 0,
			}
			rows, err := f.Usage(f.t.Context(), u)
			f.must(err)
			f.equal(fmt.Sprintf("%+v", u), rows, sumOf(ledger, u))

			balance, err := f.Balance(f.t.Context(), Tally{account, u.From})
			f.must(err)
			want := sumOf(ledger, UsageQuery{Account: account, From: u.From, To: "9999", Limit: 1})[0]
			f.equal(fmt.Sprint("the balance of ", account), balance.Booked, Amount{want.Tokens.Total, want.Cost})
		}
	}
}

func expirySparesBudgets(f fixture) {
	f.open()
	ctx, now := f.t.Context(), time.Now().UTC()
	var many []Charge
	for i := range expiryBatch + 1 {
		many = append(many, Charge{Account: Account{Tenant: "t", Person: fmt.Sprint(i)}, Cost: 1})
	}
	month := now.Format("2006-01") + "-01"
	f.spend(Day(now.AddDate(0, 0, -100)), many...)
	f.spend(Day(now.AddDate(0, 0, -70)), many[0])
	f.spend(month, many[:2]...)
	for _, step := range []struct {
		age  time.Duration
		left int
	}{{0, expiryBatch + 4}, {80 * 24 * time.Hour, 3}, {time.Second, 2}} {
		_, err := f.Expire(ctx, Retention{Usage: step.age})
		f.must(err)
		sums, err := f.Balance(ctx, Tally{Account: Account{Tenant: "t"}})
		f.must(err)
		f.equal(fmt.Sprint("rows and their sum after ", step.age), []int{f.count("usage"), int(sums.Booked.Cost)}, []int{step.left, step.left})
	}
}

func TestTheFirstUsageDayKept(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		now  string
		age  time.Duration
		want string
	}{
		{"2026-03-20 12:00:00", 40 * day, "2026-02-08"},
		{"2026-03-20 12:00:00", day, "2026-03-01"},
		{"2026-03-01 00:00:01", time.Second, "2026-02-01"},
		{"2026-03-02 00:00:01", time.Second, "2026-03-01"},
	} {
		f := fixture{t: t}
		now, err := time.Parse(time.DateTime, c.now)
		f.must(err)
		f.equal(fmt.Sprint(c.age, " before ", c.now), firstUsageDayKept(now, c.age), c.want)
	}
}
