package chat

import "github.com/parley/parley/chat/internal/memory"

func (s *Service) newMemories(d Deps) *memory.Service { return &memory.Service{} }
