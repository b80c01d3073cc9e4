// Package reminder is to be written.
package reminder

import (
	"github.com/parley/parley/chat/internal/builtin"
)

type Service struct{}

func (s *Service) Tools() []builtin.Tool { return nil }
