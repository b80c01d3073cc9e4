package connection

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/mcpauth"
)

// clientLifetime is how long a registered client serves new sign-ins. Servers limit registrations, so one is shared.
// But a server that has forgotten it tells only the browser, so it is not shared for long. Each grant keeps its own client.
const clientLifetime = time.Hour

// clients holds the clients that this node has registered. Its zero value is ready for use.
type clients struct {
	mu         sync.Mutex
	registered map[string]registration
}

type registration struct {
	client mcpauth.Client
	at     time.Time
}

// get returns the configured client, or else a registered one.
func (c *clients) get(ctx context.Context, entry config.Tool, a mcpauth.Authority, redirectURL string, scopes []string) (mcpauth.Client, error) {
	if entry.ClientID != "" {
		return a.KnownClient(entry.ClientID, entry.ClientSecret), nil
	}
	// A server may hold a client to the scopes with which it was registered.
	key := text.JoinKey(append([]string{a.Resource, a.Issuer, a.TokenURL, redirectURL}, scopes...)...)
	c.mu.Lock()
	maps.DeleteFunc(c.registered, func(_ string, r registration) bool { return time.Since(r.at) > clientLifetime })
	known, found := c.registered[key]
	c.mu.Unlock()
	if found {
		return known.client, nil
	}
	client, err := a.Register(ctx, redirectURL, scopes)
	if err != nil {
		return client, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.registered == nil {
		c.registered = map[string]registration{}
	}
	c.registered[key] = registration{client, time.Now()}
	return client, nil
}

// forget drops a client that its server no longer accepts.
func (c *clients) forget(client mcpauth.Client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.registered, func(_ string, r registration) bool { return r.client == client })
}
