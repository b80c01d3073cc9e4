package chat

import "github.com/parley/parley/chat/internal/knowledge"

func (s *Service) newKnowledge(d Deps) *knowledge.Service { return &knowledge.Service{} }
