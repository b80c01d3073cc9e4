package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"
)

// AuditQuery selects one tenant's entries. Its other fields are optional, but for Limit.
type AuditQuery struct {
	Tenant string
	// Action includes those under it: "user" finds "user.add".
	Action, Actor, Outcome string
	After                  string
	Limit                  int
}

const selectAudit = `SELECT id, tenant, action, outcome, actor, created_at, detail FROM audit`

func (e *AuditEntry) columns() []any {
	return []any{&e.ID, &e.Tenant, &e.Action, &e.Outcome, &e.Actor, millis{&e.CreatedAt}, asJSON{&e.AuditDetail}}
}

// Audit lists a page of the entries that match q, newest first. It reads at most a page of IDs for each action and outcome,
// however long the log is.
func (s *Store) Audit(ctx context.Context, q AuditQuery) ([]AuditEntry, error) {
	q.After = cmp.Or(q.After, "ffffffff-ffff-ffff-ffff-ffffffffffff")
	reader := s.read(ctx)
	if q.Action == "" && q.Actor == "" && q.Outcome == "" {
		return all(reader, (*AuditEntry).columns, selectAudit+` WHERE `+tenantBefore+` LIMIT $3`, q.Tenant, q.After, q.Limit)
	}
	ids, err := q.newestMatches(reader)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return all(reader, (*AuditEntry).columns, selectAudit+` WHERE id`+inKeys+` ORDER BY id DESC`, asJSON{ids})
}

// newestMatches merges the newest IDs of each action and outcome that the query allows. Each pair is one range of an index.
func (q AuditQuery) newestMatches(reader querier) ([]string, error) {
	actions, err := q.actions(reader)
	if err != nil {
		return nil, err
	}
	outcomes := []Outcome{OutcomeOK, OutcomeRefused, OutcomeFailed}
	if q.Outcome != "" {
		outcomes = []Outcome{Outcome(q.Outcome)}
	}
	var page []string
	for _, action := range actions {
		for _, outcome := range outcomes {
			ids, err := q.newestOf(reader, action, outcome)
			if err != nil {
				return nil, err
			}
			page = append(page, ids...)
			slices.SortFunc(page, func(a, b string) int { return cmp.Compare(b, a) })
			page = page[:min(len(page), max(q.Limit, 0))]
		}
	}
	return page, nil
}

// actions lists the actions on record that the query allows. It steps through the index from each action to the next.
func (q AuditQuery) actions(reader querier) ([]string, error) {
	var args arguments
	first := `SELECT MIN(action) FROM audit` + q.where(&args)
	found, err := all(reader, scalar[string], `WITH RECURSIVE actions (name) AS (
			`+first+` UNION ALL SELECT (`+first+` AND action > name) FROM actions WHERE name IS NOT NULL)
		SELECT name FROM actions WHERE name IS NOT NULL ORDER BY name`, args...)
	return slices.DeleteFunc(found, func(action string) bool {
		return q.Action != "" && action != q.Action && !strings.HasPrefix(action, q.Action+".")
	}), err
}

func (q AuditQuery) newestOf(reader querier, action string, outcome Outcome) ([]string, error) {
	var args arguments
	query := `WITH newest AS MATERIALIZED (SELECT id FROM audit` + q.where(&args) + ` AND action = ` + args.add(action) +
		` AND outcome = ` + args.add(outcome) + ` AND id < ` + args.add(q.After) + ` ORDER BY id DESC LIMIT ` + args.add(q.Limit) + `)
		SELECT id FROM newest`
	return all(reader, scalar[string], query, args...)
}

// where is the condition on the tenant and the actor.
func (q AuditQuery) where(args *arguments) string {
	condition := ` WHERE tenant = ` + args.add(q.Tenant)
	if q.Actor == "" {
		return condition
	}
	if strings.ContainsFunc(q.Actor, hasCaseBeyondASCII) {
		// SQLite's index holds lower(actor), which leaves such letters as they are, so there this reads the tenant's whole log.
		return condition + ` AND fold(actor) = fold(` + args.add(q.Actor) + `)`
	}
	return condition + ` AND lower(actor) = lower(` + args.add(q.Actor) + `)`
}

func hasCaseBeyondASCII(r rune) bool {
	return r > unicode.MaxASCII && unicode.ToLower(r) != unicode.ToUpper(r)
}
