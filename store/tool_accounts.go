package store

import (
	"context"
	"time"

	"github.com/parley/parley/wire"
)

// ToolAccountKey says whose account it is, and at which tool server. Person is empty for an account that the tenant shares.
type ToolAccountKey struct{ Tenant, Person, Server string }

// ToolAccount is an account at a tool server.
type ToolAccount struct {
	// ID is new with each sign-in.
	ID string
	ToolAccountKey
	// Sealed is the encrypted grant. It is empty once that has ended.
	Sealed string
	// Version rises with each change of Sealed.
	Version int64
	// MissingScopes are what the server has asked for beyond the grant.
	MissingScopes []string
	// Channels are those on which a link to connect it was asked for.
	Channels  []string
	CreatedAt time.Time
}

const (
	toolAccountColumns = `id, tenant, person, server, sealed, version, missing_scopes, channels, created_at`
	byToolAccountKey   = ` WHERE tenant = $1 AND person = $2 AND server = $3`
)

func (a *ToolAccount) columns() []any {
	return []any{&a.ID, &a.Tenant, &a.Person, &a.Server, &a.Sealed, &a.Version, asJSON{&a.MissingScopes}, asJSON{&a.Channels}, millis{&a.CreatedAt}}
}

// ToolAccount returns an account, or NotFound.
func (s *Store) ToolAccount(ctx context.Context, key ToolAccountKey) (ToolAccount, error) {
	return one(s.read(ctx), (*ToolAccount).columns, `SELECT `+toolAccountColumns+` FROM tool_accounts`+byToolAccountKey, key.Tenant, key.Person, key.Server)
}

// ClaimToolRefresh gives the caller alone the right to refresh this version of an account, for ttl.
// It returns NotFound if another has that right, or the account has changed or gone.
func (s *Store) ClaimToolRefresh(ctx context.Context, a ToolAccount, ttl time.Duration) error {
	const free = ` WHERE id = $1 AND version = $2 AND claimed_until <= now_ms()`
	// Those who wait ask again and again, and that must cost no commit.
	if _, err := one(s.read(ctx), scalar[string], `SELECT id FROM tool_accounts`+free, a.ID, a.Version); err != nil {
		return err
	}
	return s.write(ctx, func(q querier) error {
		return q.change(errNotFound, `UPDATE tool_accounts SET claimed_until = now_ms() + $3`+free, a.ID, a.Version, ttl.Milliseconds())
	})
}

// ReplaceToolGrant stores the next version of an account, and ends any claim. It returns NotFound if the account has changed or gone.
func (s *Store) ReplaceToolGrant(ctx context.Context, a ToolAccount, sealed string) error {
	return s.write(ctx, func(q querier) error {
		return q.change(errNotFound, `UPDATE tool_accounts SET sealed = $3, version = version + 1, claimed_until = 0 WHERE id = $1 AND version = $2`,
			a.ID, a.Version, sealed)
	})
}

// SetMissingToolScopes replaces an account's MissingScopes. An unknown ID is no error.
func (s *Store) SetMissingToolScopes(ctx context.Context, id string, scopes []string) error {
	return s.writeOne(ctx, `UPDATE tool_accounts SET missing_scopes = $2 WHERE id = $1`, id, asJSON{scopes})
}

// ToolChange is what a command does to the accounts at tool servers. At most one field is set.
type ToolChange struct {
	// Issue replaces the link that its person had for that server.
	Issue *ToolLink
	// Disconnect deletes an account, and the link that its person has for that server.
	Disconnect *ToolAccountKey
}

func changeTools(q querier, change ToolChange) error {
	switch key := change.Disconnect; {
	case change.Issue != nil:
		return issueToolLink(q, *change.Issue)
	case key != nil:
		return deleteToolRows(q, byToolAccountKey, key.Tenant, key.Person, key.Server)
	}
	return nil
}

// deleteToolAccountsOf removes a user's own accounts, and the links that they were given.
func deleteToolAccountsOf(q querier, user wire.UserID) error {
	return deleteToolRows(q, ` WHERE user_id = $1`, user)
}

// deleteToolRows deletes the links first, which waits for a sign-in that is being stored, and so finds its account too.
func deleteToolRows(q querier, where string, args ...any) error {
	if _, err := q.exec(`DELETE FROM tool_links`+where, args...); err != nil {
		return err
	}
	_, err := q.exec(`DELETE FROM tool_accounts`+where, args...)
	return err
}
