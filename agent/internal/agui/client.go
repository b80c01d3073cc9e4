// Package agui is the client of an AG-UI agent.
package agui

import "github.com/parley/parley/agent/internal/outside"

// New opens nothing until a turn needs it.
func New(outside.Options) outside.Client { return nil }
