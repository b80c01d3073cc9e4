package store

import (
	"context"
	"slices"
	"time"

	"github.com/parley/parley/wire"
)

// ToolLinkTTL is how long a link may be used, and then how long its sign-in may take.
const ToolLinkTTL = 10 * time.Minute

// ToolLinkStage is how far a link has come. It passes through each stage once.
type ToolLinkStage string

// A link is issued to its person, started when they leave to sign in, and returned when they come back.
const (
	ToolLinkIssued   ToolLinkStage = "issued"
	ToolLinkStarted  ToolLinkStage = "started"
	ToolLinkReturned ToolLinkStage = "returned"
)

// ToolLink is a connection to a tool server that is being made.
type ToolLink struct {
	// Digest is that of the link's token while it is issued, and then that of the sign-in's state.
	Digest string
	Stage  ToolLinkStage
	// Person is who asked for the link, and Name is what they are called. UserID is empty for a guest.
	Tenant, Person, Name string
	UserID               wire.UserID
	Server               string
	// Shared says that the account will be the tenant's.
	Shared bool
	// Channel is empty unless the link was asked for on one.
	Channel string
	// Sealed is the encrypted sign-in, once that has started.
	Sealed    string
	ExpiresAt time.Time
}

// AccountKey is that of the account which the link makes.
func (l ToolLink) AccountKey() ToolAccountKey {
	if l.Shared {
		return ToolAccountKey{Tenant: l.Tenant, Server: l.Server}
	}
	return ToolAccountKey{Tenant: l.Tenant, Person: l.Person, Server: l.Server}
}

func (l *ToolLink) columns() []any {
	return []any{&l.Digest, &l.Stage, &l.Tenant, &l.Person, &l.Name, &l.UserID, &l.Server, &l.Shared, &l.Channel, &l.Sealed, millis{&l.ExpiresAt}}
}

const liveToolLink = ` WHERE digest = $1 AND stage = $2 AND expires_at > now_ms()`

func issueToolLink(q querier, l ToolLink) error {
	_, err := q.exec(`INSERT INTO tool_links (digest, stage, tenant, person, name, user_id, server, shared, expires_at, channel)
		VALUES ($1, $2, $3, $4, $5, NULLIF($6, ''), $7, $8, now_ms() + $9, $10)
		ON CONFLICT (tenant, person, server) DO UPDATE SET
			digest = excluded.digest, stage = excluded.stage, name = excluded.name, shared = excluded.shared, channel = excluded.channel,
			sealed = '', expires_at = excluded.expires_at`,
		l.Digest, ToolLinkIssued, l.Tenant, l.Person, l.Name, l.UserID, l.Server, l.Shared, ToolLinkTTL.Milliseconds(), l.Channel)
	return err
}

// ToolLink returns a link that is at that stage and has not expired, or NotFound.
func (s *Store) ToolLink(ctx context.Context, digest string, stage ToolLinkStage) (ToolLink, error) {
	return one(s.read(ctx), (*ToolLink).columns,
		`SELECT digest, stage, tenant, person, name, COALESCE(user_id, ''), server, shared, channel, sealed, expires_at FROM tool_links`+liveToolLink, digest, stage)
}

// AdvanceToolLink gives a link the Digest, Stage and Sealed of next, and a new expiry.
// It returns NotFound if the link has expired, gone, or been advanced by another.
func (s *Store) AdvanceToolLink(ctx context.Context, l, next ToolLink) error {
	return s.write(ctx, func(q querier) error {
		return q.change(errNotFound, `UPDATE tool_links SET digest = $3, stage = $4, sealed = $5, expires_at = now_ms() + $6`+liveToolLink,
			l.Digest, l.Stage, next.Digest, next.Stage, next.Sealed, ToolLinkTTL.Milliseconds())
	})
}

// CompleteToolLink spends a returned link on an account, which replaces any with its key but keeps its channels.
// It returns NotFound if the link has gone, as it does when its user is disabled.
func (s *Store) CompleteToolLink(ctx context.Context, l ToolLink, sealed string) error {
	key := l.AccountKey()
	owner := l.UserID
	if l.Shared {
		owner = ""
	}
	return s.write(ctx, func(q querier) error {
		if err := q.change(errNotFound, `DELETE FROM tool_links`+liveToolLink, l.Digest, ToolLinkReturned); err != nil {
			return err
		}
		earlier, err := one(q, (*ToolAccount).columns, `SELECT `+toolAccountColumns+` FROM tool_accounts`+byToolAccountKey, key.Tenant, key.Person, key.Server)
		if err != nil && !IsNotFound(err) {
			return err
		}
		channels := earlier.Channels
		if l.Channel != "" && !slices.Contains(channels, l.Channel) {
			channels = append(channels, l.Channel)
		}
		_, err = q.exec(`INSERT INTO tool_accounts (id, tenant, person, server, user_id, sealed, channels, created_at)
			VALUES ($1, $2, $3, $4, NULLIF($5, ''), $6, $7, now_ms())
			ON CONFLICT (tenant, person, server) DO UPDATE SET
				id = excluded.id, sealed = excluded.sealed, claimed_until = 0, missing_scopes = 'null', channels = excluded.channels,
				created_at = excluded.created_at`,
			NewID[string](), key.Tenant, key.Person, key.Server, owner, sealed, asJSON{channels})
		return err
	})
}
