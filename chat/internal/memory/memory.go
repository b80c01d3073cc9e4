// Package memory is to be written.
package memory

import (
	"context"

	"github.com/parley/parley/chat/internal/builtin"
)

type Service struct{}

func (s *Service) Tools() []builtin.Tool { return nil }

func (s *Service) Prompt(context.Context, builtin.Caller) (string, error) { return "", nil }
