package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/chat"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/mcpauth"
)

func (d *doctor) toolChecks() (checks []check) {
	if d.store != nil {
		d.agents.UseAccounts(chat.ToolAccounts(d.cfg, d.store, slog.New(slog.DiscardHandler)))
	}
	for _, server := range d.cfg.Tools() {
		if server.OAuth != "" {
			checks = append(checks, check{"sign-in " + server.Name, func(ctx context.Context) (string, error) { return d.checkSignIn(ctx, server) }})
		}
		checks = append(checks, check{"tools " + server.Name, func(ctx context.Context) (string, error) { return d.checkTools(ctx, server) }})
	}
	return checks
}

// checkSignIn registers nothing.
func (d *doctor) checkSignIn(ctx context.Context, server config.Tool) (string, error) {
	authority, err := mcpauth.Discover(ctx, server.URL, server.Headers)
	if err != nil {
		return "", withRemedy(err, "start the server, correct its url, or remove oauth if it takes a key in headers")
	}
	callback := d.cfg.Server().BaseURL() + chat.ConnectCallbackPath
	if server.ClientID == "" && authority.RegistrationURL == "" {
		return "", withRemedy(mcpauth.ErrNoRegistration, fmt.Sprintf("make one at %s that redirects to %s, and set client_id and client_secret", authority.Issuer, callback))
	}
	found := fmt.Sprintf("people sign in at %s, and come back to %s", authority.Issuer, callback)
	if d.cfg.Server().PublicURL == "" {
		found += "; set server.public_url if their browsers cannot reach that"
	}
	return found, nil
}

func (d *doctor) checkTools(ctx context.Context, server config.Tool) (string, error) {
	if server.OAuth == config.OAuthPerson {
		return "", skipped("its tools are listed only with a person's own account")
	}
	names, err := d.agents.ProbeTools(ctx, server.Name)
	if err != nil {
		return "", withRemedy(err, toolRemedy(err, server))
	}
	for _, name := range slices.Sorted(maps.Keys(server.Overrides)) {
		if server.Offers(name) && !slices.Contains(names, name) {
			err = errors.Join(err, fmt.Errorf("the server has no tool %q; correct or remove it in overrides", name))
		}
	}
	for _, pattern := range server.UnmatchedIncludes(names) {
		err = errors.Join(err, fmt.Errorf("the server offers no tool that matches %q; correct or remove it in include", pattern))
	}
	return fmt.Sprintf("tools offered: %d", len(names)), err
}

func toolRemedy(err error, server config.Tool) string {
	switch {
	case len(server.Command) > 0:
		return "run its command by hand; it gets only its own env, and a few variables such as PATH and HOME"
	case server.OAuth != "" && (errors.Is(err, tool.ErrNotConnected) || errors.Is(err, tool.ErrRefused)):
		return "have an admin of the default tenant connect the shared account, on the Account page of the console"
	case errors.Is(err, tool.ErrRefused):
		return `correct its headers, or if people sign in to it, set oauth = "person" or "shared"`
	}
	return "start the server, or correct its url and headers"
}
