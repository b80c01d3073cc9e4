// Package search is to be written.
package search

import (
	"context"

	"github.com/parley/parley/chat/internal/builtin"
)

type Service struct{}

func (s *Service) Tools() []builtin.Tool { return nil }

func (s *Service) Run(context.Context) {}
