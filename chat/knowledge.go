package chat

import "github.com/parley/parley/chat/internal/knowledge"

func (s *Service) newKnowledge(d Deps) *knowledge.Service {
	return knowledge.New(d.Config, s.files.Documents, d.Logger)
}
