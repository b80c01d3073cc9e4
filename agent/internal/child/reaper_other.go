//go:build unix && !linux && !darwin

package child

import (
	"errors"
	"syscall"
)

// On these systems the reaper kills only its process group.

func adoptOrphans() {}

func programAttributes() *syscall.SysProcAttr { return nil }

func processes() ([]processEntry, error) { return nil, errors.ErrUnsupported }
