// Package a2a is the client of an A2A agent.
package a2a

import "github.com/parley/parley/agent/internal/outside"

// New opens nothing until a turn needs it.
func New(outside.Options) outside.Client { return nil }
