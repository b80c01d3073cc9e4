package notice_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/bus"
	"github.com/parley/parley/chat/internal/notice"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

func TestExplainKeepsInternalsBehind(t *testing.T) {
	for err, want := range map[error]wire.Code{
		fmt.Errorf("secret: %w", wire.Errorf(wire.CodeConflict, "no")):          wire.CodeConflict,
		&provider.Error{Kind: provider.RateLimited, Detail: "secret"}:           wire.CodeProviderRateLimited,
		&provider.Error{Kind: provider.ContextOverflow, Detail: "secret"}:       wire.CodeContextOverflow,
		&provider.Error{Kind: provider.ModelNotFound, Detail: "secret"}:         wire.CodeModelNotFound,
		&provider.Error{Kind: provider.Timeout, Detail: "secret"}:               wire.CodeProviderTimeout,
		&provider.Error{Kind: provider.Network, Detail: "secret"}:               wire.CodeProviderUnreachable,
		&provider.Error{Kind: provider.APIError, Status: 401, Detail: "secret"}: wire.CodeProviderError,
		&store.Error{Kind: store.NotFound, Err: errors.New("secret")}:           wire.CodeNotFound,
		&store.Error{Kind: store.Conflict, Err: errors.New("secret")}:           wire.CodeConflict,
		&store.Error{Kind: store.IO, Err: errors.New("secret")}:                 wire.CodeStorage,
		fmt.Errorf("secret: %w", context.Canceled):                              wire.CodeUnavailable,
		fmt.Errorf("secret: %w", io.EOF):                                        wire.CodeInternal,
		store.ErrReportTimeout:                                                  wire.CodeUnavailable,
		store.ErrReportsBusy:                                                    wire.CodeOverloaded,
	} {
		told := notice.Explain(err)
		expect.Equal(t, "the code, and whether the cause shows", []any{told.Code, strings.Contains(told.Message, "secret")}, []any{want, false}, err)
	}
}

func TestAQuoteCannotLeaveItsCodeBlock(t *testing.T) {
	prompt := store.Prompt{UserName: "A`da", Message: store.Message{Content: "````\n@everyone"}}
	prompt.Attachments = []wire.Attachment{{Name: "```.txt"}}
	quoted := notice.Outgoing().Quote(prompt).Message
	expect.Contains(t, quoted.Content, "`A'da` via `api`:\n```\n", "@everyone", ".txt]\n```")
	expect.Equal(t, "fences", strings.Count(quoted.Content, "```"), 2)
	expect.Equal(t, "its author", quoted.SenderKind, wire.SenderUser)
}

func TestAReplyIsAddressedToItsOriginAndWakesItsOutbox(t *testing.T) {
	b, err := bus.New(bus.Options{})
	expect.NoError(t, err)
	woken, stop := b.Listen(bus.TopicOutbox("irc"))
	defer stop()
	origin := &store.Origin{ReplyToID: "7", Route: wire.Route{ChannelName: "irc", ResponseTarget: wire.Target{ChannelID: "den", ThreadID: "t"}}}
	reply := notice.Reply(origin, "c", "hello")
	m := reply.Message
	expect.Equal(t, "the address", fmt.Sprintf("%s %s %s %s", m.ChannelName, m.ChannelID, m.ThreadID, m.ReplyToID), "irc den t 7")

	notice.WakeOutboxes(b, []wire.Egress{notice.Announcement("for no channel")})
	expect.Equal(t, "wake-ups before", len(woken), 0)
	notice.WakeOutboxes(b, []wire.Egress{reply})
	expect.Equal(t, "wake-ups after", len(woken), 1)
}
