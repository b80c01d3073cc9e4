// Package httpagent is the client of an agent that answers one plain HTTP request for each turn.
package httpagent

import "github.com/parley/parley/agent/internal/outside"

// New opens nothing until a turn needs it.
func New(outside.Options) outside.Client { return nil }
