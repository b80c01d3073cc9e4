// Package acp is the client of an ACP agent.
package acp

import "github.com/parley/parley/agent/internal/outside"

// New opens nothing until a turn needs it.
func New(outside.Options) outside.Client { return nil }
