//go:build !linux

package rawsocket

import "net"

// Writer does not exist here.
type Writer struct{}

// NewWriter returns nil.
func NewWriter(net.Conn) *Writer { return nil }

// Offer takes nothing.
func (*Writer) Offer([]byte) int { return 0 }

// Reading returns conn.
func Reading(conn net.Conn) net.Conn { return conn }
