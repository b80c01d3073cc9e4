package store

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
)

func auditFiltersAgree(f fixture) {
	f.open()
	ctx, random := f.t.Context(), rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 80 {
		f.must(f.AddAudit(ctx, AuditEntry{
			Tenant: pick("t", "t", "other"), Action: pick("user", "user.add", "user.role", "users", "post"),
			Actor: pick("Ada", "ada", "bob"), Outcome: Outcome(pick("ok", "refused", "failed")),
		}))
	}
	whole, err := f.Audit(ctx, AuditQuery{Tenant: "t", Limit: 100})
	f.must(err)
	for range 100 {
		from := random.IntN(len(whole) / 2)
		q := AuditQuery{
			Tenant: "t", Action: pick("", "user", "user.add", "use"), Actor: pick("", "ADA", "bob"), Outcome: pick("", "ok", "failed"),
			After: whole[from].ID, Limit: 1 + random.IntN(8),
		}
		var want []AuditEntry
		for _, e := range whole[from+1:] {
			action := q.Action == "" || strings.HasPrefix(e.Action+".", q.Action+".")
			actor := strings.EqualFold(cmp.Or(q.Actor, e.Actor), e.Actor)
			outcome := cmp.Or(Outcome(q.Outcome), e.Outcome) == e.Outcome
			if action && actor && outcome && len(want) < q.Limit {
				want = append(want, e)
			}
		}
		got, err := f.Audit(ctx, q)
		f.must(err)
		f.equal(fmt.Sprintf("%+v", q), got, want)
	}
}
