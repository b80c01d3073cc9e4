package chat

import "github.com/parley/parley/chat/internal/reminder"

func (s *Service) newReminders(d Deps) *reminder.Service { return &reminder.Service{} }
