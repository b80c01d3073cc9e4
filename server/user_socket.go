package server

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat"
	"github.com/parley/parley/server/socketio"
	"github.com/parley/parley/wire"
)

// userSocket serves a signed-in user's events.
type userSocket struct {
	peer
	credential auth.Credential
	// admitted is the user as they were at the handshake. Each event checks the credential again.
	admitted auth.Principal
	unhold   func()
	watches  watchSet
}

func (s *Server) acceptUser(ctx context.Context, credential auth.Credential, address string) (socketio.Handler, error) {
	who, err := s.deps.Auth.Authenticate(ctx, credential)
	if err == nil {
		err = who.Require(auth.ScopeRead)
	}
	if credential != (auth.Credential{}) {
		s.deps.Auth.Audit.Refused(ctx, who.Subject(), address, "handshake", err)
	}
	return &userSocket{peer: peer{server: s}, credential: credential, admitted: who}, err
}

func (u *userSocket) Open(socket *socketio.Socket) {
	u.Socket = socket
	u.unhold = u.server.deps.Auth.Hold(u.credential, u.admitted, func(refusal *wire.Error) {
		u.Send(wire.ErrorEvent{Error: refusal.Message, Code: refusal.Code})
		if refusal.Code.Retryable() {
			u.Drop()
		} else {
			u.Disconnect()
		}
	})
	u.server.users.add(u)
	_ = u.EmitRaw(wire.CommandsManifest{}.EventName(), manifestJSON())
}

var manifestJSON = sync.OnceValue(func() []byte { return appendEvent(nil, wire.CommandsManifest{Manifest: chat.Manifest()}) })

func (u *userSocket) Close() {
	u.server.users.remove(u)
	u.unhold()
	u.watches.closeAll()
}

// userHandler accepts its call, or returns the refusal.
type userHandler func(*userSocket, context.Context, userCall, []json.RawMessage) error

type userCall struct {
	call
	who auth.Principal
}

var userEvents = map[string]userHandler{
	wire.EventMessage:        withPayload((*userSocket).message),
	wire.EventAbort:          withPayload((*userSocket).abort),
	wire.EventSetThinking:    withPayload((*userSocket).setThinking),
	wire.EventCommandExecute: withPayload((*userSocket).execute),
	wire.EventWatch:          withPayload((*userSocket).watch),
	wire.EventUnwatch:        withPayload((*userSocket).unwatch),
}

func withPayload[T any](handle func(*userSocket, context.Context, userCall, T) error) userHandler {
	return func(u *userSocket, ctx context.Context, c userCall, args []json.RawMessage) error {
		var payload T
		if err := decodeArgs(args, &payload); err != nil {
			return err
		}
		return handle(u, ctx, c, payload)
	}
}

func (u *userSocket) Event(name string, args []json.RawMessage, ack socketio.Ack) {
	c := call{peer: &u.peer, event: name, ack: ack}
	if len(args) > 0 {
		c.conversation = gjson.GetBytes(args[0], "conversationId").Str
	}
	handle := userEvents[name]
	if handle == nil {
		c.refuse(unknownEvent(name))
		return
	}
	c.enqueue(args, func(ctx context.Context) error {
		who, err := u.server.deps.Auth.Authenticate(ctx, u.credential)
		if err != nil {
			return err
		}
		err = handle(u, ctx, userCall{c, who}, args)
		u.server.deps.Auth.Audit.Refused(ctx, who.Subject(), "", "event "+name, err)
		return err
	})
}

func (u *userSocket) message(ctx context.Context, c userCall, req wire.MessageRequest) error {
	// The turn may start before Send returns, and its events must not overtake the acknowledgement.
	if watch := u.watches.get(req.ConversationID); watch != nil {
		watch.Hold()
		defer watch.Release()
	}
	accepted, err := u.server.deps.Chat.Send(ctx, chat.FromClient{Who: c.who, Request: req})
	if err != nil {
		return err
	}
	u.Send(accepted.Ack())
	c.accept(wire.Reply{ConversationID: accepted.Name, MessageID: accepted.MessageID, Duplicate: accepted.Duplicate})
	if accepted.Info != nil {
		u.Send(*accepted.Info)
	}
	if watch := u.watches.get(accepted.Name); watch != nil && watch.ConversationID() == accepted.ConversationID {
		watch.Sent(accepted.Seq)
		return nil
	}
	request := chat.WatchRequest{ConversationID: accepted.ConversationID, Name: accepted.Name, FromSeq: accepted.OpenSeq, Reader: c.who.UserID}
	watch, err := u.server.deps.Chat.Watch(ctx, request, u)
	if err != nil {
		// The callback has its answer, so this adds only the error event.
		return err
	}
	watch.Sent(accepted.Seq)
	u.watches.start(accepted.Name, watch)
	return nil
}

func (u *userSocket) abort(ctx context.Context, c userCall, req wire.ConversationRequest) error {
	if err := u.server.deps.Chat.Abort(ctx, c.who, req.ConversationID); err != nil {
		return err
	}
	c.accept(wire.Reply{ConversationID: req.ConversationID})
	return nil
}

func (u *userSocket) setThinking(ctx context.Context, c userCall, req wire.ThinkingRequest) error {
	info, err := u.server.deps.Chat.SetThinking(ctx, c.who, req)
	if err != nil {
		return err
	}
	u.Send(info)
	c.accept(wire.Reply{ConversationID: req.ConversationID})
	return nil
}

func (u *userSocket) execute(ctx context.Context, c userCall, req wire.CommandRequest) error {
	answer, err := u.server.deps.Chat.Command(ctx, c.who, req)
	if err != nil {
		return err
	}
	u.Send(answer.Result)
	if answer.Refusal != nil {
		return answer.Cause
	}
	if answer.Info != nil {
		u.Send(*answer.Info)
	}
	c.accept(wire.Reply{ConversationID: answer.Result.ConversationID, Message: answer.Result.Message, Data: answer.Result.Data})
	return nil
}

func (u *userSocket) watch(ctx context.Context, c userCall, req wire.ConversationRequest) error {
	reply := wire.Reply{ConversationID: req.ConversationID}
	if req.Cursor == "" && u.watches.get(req.ConversationID) != nil {
		c.accept(reply)
		return nil
	}
	watch, err := u.server.deps.Chat.WatchOwn(ctx, c.who, req.ConversationID, req.Cursor, u)
	if err != nil {
		return err
	}
	u.watches.stop(req.ConversationID)
	c.accept(reply)
	u.watches.start(req.ConversationID, watch)
	return nil
}

func (u *userSocket) unwatch(_ context.Context, c userCall, req wire.ConversationRequest) error {
	u.watches.stop(req.ConversationID)
	c.accept(wire.Reply{ConversationID: req.ConversationID})
	return nil
}
