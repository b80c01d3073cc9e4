package connection

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/mcpauth"
	"github.com/parley/parley/store"
)

const (
	// claimTTL outlasts a refresh. Only after a crash, or while a result cannot be stored, does anyone wait for it to run out.
	claimTTL  = 3 * mcpauth.Timeout
	claimPoll = 50 * time.Millisecond
	// maxStoreDelay is short, since another node may spend the old refresh token once the database is back.
	maxStoreDelay    = time.Second
	maxMissingScopes = 100
)

// account implements tool.Account, for one sign-in.
type account struct {
	vault *Vault
	entry config.Tool
	key   store.ToolAccountKey
	id    string
}

func (a *account) ID() string { return a.id }

func (a *account) load(ctx context.Context) (store.ToolAccount, mcpauth.Grant, error) {
	row, grant, err := a.vault.load(ctx, a.entry, a.key)
	if err == nil && row.ID != a.id {
		// The new sign-in may be to another account, and must not carry on this one's session.
		err = tool.ErrNotConnected
	}
	return row, grant, err
}

// Token starts a refresh if one is due. It waits for that, here or on another node, only if it has no token to use.
func (a *account) Token(ctx context.Context, refused string) (string, error) {
	for {
		row, grant, err := a.load(ctx)
		if err != nil {
			return "", err
		}
		// A refresh outlives its caller, since the old refresh token may be spent by then.
		work := func() (string, error) { return a.refresh(context.WithoutCancel(ctx), row, grant, refused) }
		if isUsable(grant, refused) {
			if grant.Due() && grant.RefreshToken != "" {
				a.vault.refreshes.startEarly(a.id, work)
			}
			return grant.AccessToken, nil
		}
		token, err := a.vault.refreshes.await(ctx, a.id, work)
		// After an early refresh that was refused, one more try decides.
		if !store.IsNotFound(err) && !errors.Is(err, mcpauth.ErrRefused) {
			return token, err
		}
		if err := backoff.Sleep(ctx, claimPoll); err != nil {
			return "", err
		}
	}
}

func isUsable(grant mcpauth.Grant, refused string) bool {
	return grant.AccessToken != refused && !grant.Expired()
}

// refresh returns NotFound if another node has the claim, or the account has changed.
func (a *account) refresh(ctx context.Context, row store.ToolAccount, grant mcpauth.Grant, refused string) (token string, err error) {
	claimCtx, cancel := context.WithTimeout(ctx, mcpauth.Timeout)
	defer cancel()
	if err := a.vault.Store.ClaimToolRefresh(claimCtx, row, claimTTL); err != nil {
		return "", err
	}
	fresh, err := mcpauth.Grant{}, mcpauth.ErrGrantEnded
	if grant.RefreshToken != "" {
		fresh, err = grant.Refresh(ctx)
	}
	if errors.Is(err, mcpauth.ErrClientUnknown) {
		a.vault.clients.forget(grant.Client)
	}
	// A configured client that is refused is the operator's to mend, and everyone's grants are good again after that.
	mendable := errors.Is(err, mcpauth.ErrClientUnknown) && grant.Client.ID == a.entry.ClientID
	ended := errors.Is(err, mcpauth.ErrGrantEnded) || (errors.Is(err, mcpauth.ErrRefused) && !isUsable(grant, refused))
	if ended && !mendable {
		a.logger().Warn("an account must be connected again", "event", "connection.expired", "error", err)
		return "", errors.Join(tool.ErrNotConnected, a.replace(ctx, row, ""))
	}
	if err != nil {
		a.logger().Warn("could not refresh an account's token", "event", "connection.failed", "error", err)
		return "", errors.Join(err, a.replace(ctx, row, row.Sealed))
	}
	sealed, err := a.vault.seal(fresh, grantPurpose, a.entry, a.key)
	if err != nil {
		return "", err
	}
	err = a.replace(ctx, row, sealed)
	if store.IsNotFound(err) {
		a.revokeIfDisconnected(ctx, fresh)
	}
	if err != nil {
		return "", err
	}
	return fresh.AccessToken, nil
}

// revokeIfDisconnected ends a grant that was refreshed while its account was deleted, since only the spent one was revoked then.
func (a *account) revokeIfDisconnected(ctx context.Context, fresh mcpauth.Grant) {
	ctx, cancel := context.WithTimeout(ctx, revokeTimeout)
	defer cancel()
	if _, _, err := a.vault.load(ctx, a.entry, a.key); errors.Is(err, tool.ErrNotConnected) {
		revokeGrant(ctx, a.logger(), fresh)
	}
}

// replace ends the claim. It tries until the Vault is closed, since what it stores may be the only copy of the refresh token.
func (a *account) replace(ctx context.Context, row store.ToolAccount, sealed string) error {
	for failures := 0; ; failures++ {
		isLastTry := a.vault.refreshes.isClosed()
		tryCtx, cancel := context.WithTimeout(ctx, mcpauth.Timeout)
		err := a.vault.Store.ReplaceToolGrant(tryCtx, row, sealed)
		cancel()
		if err == nil || store.IsNotFound(err) || isLastTry {
			return err
		}
		if failures == 0 {
			a.logger().Warn("could not store the outcome of a refresh, and will go on trying", "event", "connection.unsaved", "error", err)
		}
		time.Sleep(backoff.Delay(failures, 100*time.Millisecond, maxStoreDelay))
	}
}

func (a *account) logger() *slog.Logger {
	return a.vault.Logger.With("server", a.key.Server, "tenant", a.key.Tenant, "person", a.key.Person)
}

// Lacks stores the scopes, for the next sign-in to ask for.
func (a *account) Lacks(ctx context.Context, scopes []string) error {
	row, _, err := a.load(ctx)
	if err != nil {
		return err
	}
	missing := slices.Compact(slices.Sorted(slices.Values(slices.Concat(row.MissingScopes, scopes))))
	if len(missing) == len(row.MissingScopes) || len(missing) > maxMissingScopes {
		return nil
	}
	return a.vault.Store.SetMissingToolScopes(ctx, a.id, missing)
}
