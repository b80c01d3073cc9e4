//go:build peers && goolm

package e2e_test

import "testing"

func TestIRCIsolatesChats(t *testing.T)    { isolatesChats(t, onIRC, 20) }
func TestMatrixIsolatesChats(t *testing.T) { isolatesChats(t, onMatrix, 20) }
