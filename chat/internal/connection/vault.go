package connection

import (
	"context"
	"crypto/cipher"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/mcpauth"
	"github.com/parley/parley/store"
)

// Vault holds the grants, and implements tool.Accounts. It is safe for concurrent use.
type Vault struct {
	Config config.Config
	Store  *store.Store
	Logger *slog.Logger

	clients   clients
	refreshes refreshes
	mu        sync.Mutex
	aead      cipher.AEAD
}

// Close waits for the refreshes under way, and starts no more. Call it before the Store is closed.
func (v *Vault) Close() { v.refreshes.close() }

// Account implements tool.Accounts.
func (v *Vault) Account(ctx context.Context, entry config.Tool, caller tool.Caller) (tool.Account, error) {
	if entry.OAuth == config.OAuthPerson && caller.Person == "" {
		// That key is a shared account's.
		return nil, tool.ErrNotConnected
	}
	row, _, err := v.load(ctx, entry, keyOf(entry, caller.Tenant, caller.Person))
	if err != nil {
		return nil, err
	}
	if caller.ViaPlugin && !servesChannel(row, caller.Channel) {
		return nil, tool.ErrNotConnected
	}
	return &account{vault: v, entry: entry, key: row.ToolAccountKey, id: row.ID}, nil
}

// servesChannel keeps a person's account from a plugin that merely claims to speak for them.
func servesChannel(row store.ToolAccount, channel string) bool {
	return row.Person == "" || slices.Contains(row.Channels, channel)
}

// load returns tool.ErrNotConnected unless the account has a grant that can be used.
func (v *Vault) load(ctx context.Context, entry config.Tool, key store.ToolAccountKey) (store.ToolAccount, mcpauth.Grant, error) {
	row, err := v.Store.ToolAccount(ctx, key)
	if store.IsNotFound(err) {
		err = tool.ErrNotConnected
	}
	if err != nil {
		return row, mcpauth.Grant{}, err
	}
	grant, err := v.grantOf(entry, row)
	return row, grant, err
}

func (v *Vault) grantOf(entry config.Tool, row store.ToolAccount) (grant mcpauth.Grant, err error) {
	err = v.open(row.Sealed, &grant, grantPurpose, entry, row.ToolAccountKey)
	if errors.Is(err, errUnreadable) || (grant.Expired() && grant.RefreshToken == "") {
		return grant, tool.ErrNotConnected
	}
	if grant.Client.ID == entry.ClientID {
		// The secret may have been replaced since the sign-in.
		grant.Client.Secret = entry.ClientSecret
	}
	return grant, err
}

func (v *Vault) stateOf(entry config.Tool, row store.ToolAccount) (State, error) {
	_, err := v.grantOf(entry, row)
	switch {
	case errors.Is(err, tool.ErrNotConnected):
		return Expired, nil
	case len(row.MissingScopes) > 0:
		return Limited, err
	}
	return Connected, err
}

// scopesOf lists what an account was given and what it was found to lack, so that connecting it again loses nothing.
func (v *Vault) scopesOf(ctx context.Context, entry config.Tool, key store.ToolAccountKey) ([]string, error) {
	row, grant, err := v.load(ctx, entry, key)
	if errors.Is(err, tool.ErrNotConnected) {
		err = nil
	}
	return slices.Concat(grant.Scopes, row.MissingScopes), err
}
