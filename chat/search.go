package chat

import "github.com/parley/parley/chat/internal/search"

func (s *Service) newSearch(d Deps) *search.Service { return &search.Service{} }
