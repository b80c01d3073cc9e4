package acp

import (
	"context"
	"encoding/json"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

// update implements listener.
func (s *session) update(params json.RawMessage) {
	n := decode[struct {
		SessionID string
		Update    update
	}](params)
	s.mu.Lock()
	// Commands may come ahead of the answer that names a new session.
	ours := s.id == "" || s.id == n.SessionID
	reply := s.reply
	s.lastUpdate = time.Now()
	s.mu.Unlock()
	if !ours {
		return
	}
	switch n.Update.SessionUpdate {
	case "available_commands_update":
		s.catalog.setCommands(n.Update.AvailableCommands)
		s.markListed()
	case "config_option_update":
		s.setModels(modelsAmong(n.Update.ConfigOptions))
	}
	if reply != nil {
		reply.use(func() error { return reply.show(n.Update) })
	}
}

// skipped implements listener.
func (s *session) skipped(notice string) {
	s.mu.Lock()
	reply := s.reply
	s.lastUpdate = time.Now()
	s.mu.Unlock()
	if reply != nil {
		reply.use(func() error { return reply.host.Notice(notice) })
	}
}

// alive implements listener.
func (s *session) alive() {
	s.mu.Lock()
	reply := s.reply
	s.mu.Unlock()
	if reply != nil {
		reply.use(func() error {
			reply.host.Alive()
			return nil
		})
	}
}

// requestPermission implements listener.
func (s *session) requestPermission(ctx context.Context, params json.RawMessage) sdk.RequestPermissionOutcome {
	request := decode[permissionRequest](params)
	s.mu.Lock()
	reply := s.reply
	ours := s.id == request.SessionID
	s.mu.Unlock()
	switch {
	case reply == nil:
		return cancelled
	case !ours:
		reply.use(func() error { return reply.host.Notice(noticeOtherSession) })
		return request.refusal()
	}
	return reply.decide(ctx, request)
}
