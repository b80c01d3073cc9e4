package connection

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/mcpauth"
	"github.com/parley/parley/store"
)

const (
	// claimTTL outlasts a refresh and the tries to store it. Only after a crash does anyone wait for it to run out.
	claimTTL  = 3 * mcpauth.Timeout
	claimPoll = 50 * time.Millisecond
	// maxStoreTries bounds the tries to store a refreshed grant, which take about 6 s in all.
	maxStoreTries    = 7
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

// Token refreshes the grant if that is due, or waits while another does.
func (a *account) Token(ctx context.Context, refused string) (string, error) {
	for {
		row, grant, err := a.load(ctx)
		if err != nil {
			return "", err
		}
		usable := grant.AccessToken != refused && !grant.Expired()
		if usable && (!grant.Due() || grant.RefreshToken == "") {
			return grant.AccessToken, nil
		}
		err = a.vault.Store.ClaimToolRefresh(ctx, row, claimTTL)
		if err == nil {
			var token string
			if token, err = a.refresh(ctx, row, grant); err == nil || errors.Is(err, tool.ErrNotConnected) {
				return token, err
			}
		}
		if usable {
			return grant.AccessToken, nil
		}
		if !store.IsNotFound(err) {
			return "", err
		}
		if err := backoff.Sleep(ctx, claimPoll); err != nil {
			return "", err
		}
	}
}

// refresh needs the claim, and ends it. It runs to its end even if ctx does not, since the old refresh token may be spent by then.
func (a *account) refresh(ctx context.Context, row store.ToolAccount, grant mcpauth.Grant) (token string, err error) {
	ctx = context.WithoutCancel(ctx)
	logger := a.vault.Logger.With("server", a.key.Server, "tenant", a.key.Tenant, "person", a.key.Person)
	fresh, err := mcpauth.Grant{}, mcpauth.ErrGrantEnded
	if grant.RefreshToken != "" {
		fresh, err = grant.Refresh(ctx)
	}
	if errors.Is(err, mcpauth.ErrClientUnknown) {
		a.vault.clients.forget(grant.Client)
	}
	// A configured client that is refused is the operator's to mend, and everyone's grants are good again after that.
	mendable := errors.Is(err, mcpauth.ErrClientUnknown) && grant.Client.ID == a.entry.ClientID
	if errors.Is(err, mcpauth.ErrGrantEnded) && !mendable {
		logger.Warn("an account must be connected again", "event", "connection.expired", "error", err)
		return "", errors.Join(tool.ErrNotConnected, a.replace(ctx, row, ""))
	}
	if err != nil {
		logger.Warn("could not refresh an account's token", "event", "connection.failed", "error", err)
		return "", errors.Join(err, a.replace(ctx, row, row.Sealed))
	}
	sealed, err := a.vault.seal(fresh, grantPurpose, a.entry, a.key)
	if err != nil {
		return "", err
	}
	return fresh.AccessToken, a.replace(ctx, row, sealed)
}

// replace tries again after a failure, since what it stores may be the only copy of the refresh token.
func (a *account) replace(ctx context.Context, row store.ToolAccount, sealed string) error {
	for failures := 0; ; failures++ {
		err := a.vault.Store.ReplaceToolGrant(ctx, row, sealed)
		if err == nil || store.IsNotFound(err) || failures+1 == maxStoreTries {
			return err
		}
		time.Sleep(backoff.Delay(failures, 100*time.Millisecond, 5*time.Second))
	}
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
