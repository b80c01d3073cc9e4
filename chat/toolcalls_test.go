package chat_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
)

func TestTheCallsThatAnOutsideAgentReportsAreListedToo(t *testing.T) {
	chattest.RunOutside(t, "acp", `approval = "none"`, func(t *testing.T, g *chattest.Gateway) {
		g.Outside.Answers = chattest.Does(func(ctx context.Context, turn outside.Turn, host outside.Host) error {
			err := errors.Join(host.ToolStarted(outside.ToolCall{ID: "1", Name: "read", Title: "Read a.txt"}), host.ToolEnded("1", false))
			if turn.Typed == "read" {
				return err
			}
			_, permitErr := host.Permit(ctx, outside.Request{ToolCall: outside.ToolCall{ID: "2", Name: "edit"}})
			return errors.Join(err, permitErr, host.ToolEnded("2", true), host.ToolStarted(outside.ToolCall{ID: "3", Name: "fetch"}), outside.Errorf(outside.Lost, "cut"))
		})
		callsOf := func(text string) (lines []string) {
			accepted := g.Send(g.Ada, "c", text)
			for _, call := range chattest.Must(g.Chat.ToolCalls(t.Context(), g.Ada, "c", string(accepted.MessageID))) {
				lines = append(lines, fmt.Sprint(call.Step, " ", call.Name, " ", call.State, " ", call.Result.IsError))
			}
			return lines
		}
		expect.Equal(t, "with none stored", callsOf("read"), []string{"0 Read a.txt done false"})
		expect.Equal(t, "with one stored", callsOf("more"), []string{"1 edit done true", "0 Read a.txt done false", "0 fetch dispatched false"})
	})
}
