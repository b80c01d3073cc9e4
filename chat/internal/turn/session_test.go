package turn_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

// recalls replies with the state that it was given and the messages that it had not seen, and keeps the turn's text as its state.
var recalls = chattest.Does(func(ctx context.Context, turn outside.Turn, host outside.Host) error {
	unseen, err := host.Unseen(ctx)
	return errors.Join(err, host.Keep(chattest.Must(json.Marshal(turn.Typed))), host.Text(fmt.Sprintf("%s %q", turn.State, textsOf(unseen))))
})

func textsOf(messages []outside.Message) (texts []string) {
	for _, m := range messages {
		texts = append(texts, m.Text)
	}
	return texts
}

func lastOf(lines []string) string { return lines[len(lines)-1] }

func TestASessionBelongsToOneConversationUntilNew(t *testing.T) {
	chattest.RunOutside(t, "agui", "", func(t *testing.T, g *chattest.Gateway) {
		g.Outside.Answers = recalls
		g.Send(g.Ada, "c", "one")
		g.Send(g.Bob, "c", "other")
		g.Restart(time.Second)
		g.Send(g.Ada, "c", "two")
		g.Command(g.Ada, "c", "/new")
		g.Send(g.Ada, "c", "three")
		expect.Equal(t, "history", g.History(g.Ada, "c"), []string{"one", " []", "two", `"one" []`, "three", " []"})

		turns := g.Outside.Turns()
		ids := map[string]int{}
		for _, turn := range turns {
			ids[turn.SessionID]++
		}
		expect.Equal(t, "turns by session", ids, map[string]int{turns[0].SessionID: 2, turns[1].SessionID: 1, turns[3].SessionID: 1})
	})
}

func TestASessionIsToldWhatItHasMissed(t *testing.T) {
	chattest.RunOutside(t, "acp", "", func(t *testing.T, g *chattest.Gateway) {
		g.Outside.Answers = failsWith(outside.Lost)
		g.Send(g.Ada, "c", "lost")
		g.Outside.Answers = failsWith(outside.Refused)
		g.Send(g.Ada, "c", "refused")
		chattest.Must(g.Request(g.Ada, wire.MessageRequest{ConversationID: "c", Content: "to the model", AgentID: "assistant"}))
		g.Outside.Answers = recalls
		chattest.Must(g.Request(g.Ada, wire.MessageRequest{ConversationID: "c", Content: "back", AgentID: "outside"}))
		expect.Equal(t, "unseen", lastOf(g.History(g.Ada, "c")), ` ["refused" "[No reply was given.]" "to the model" "re: to the model"]`)

		g.Outside.Answers = chattest.Does(func(ctx context.Context, _ outside.Turn, host outside.Host) error {
			all, err := host.History(ctx)
			return errors.Join(err, host.Text(all[1].Text))
		})
		g.Send(g.Ada, "c", "and the first?")
		expect.Equal(t, "the lost reply", lastOf(g.History(g.Ada, "c")), "[The reply was lost. The message may have been acted on.]")
	})
}

func TestTheHistoryThatAnAgentIsSentIsBounded(t *testing.T) {
	chattest.RunOutside(t, "http", "context_tokens = 100", func(t *testing.T, g *chattest.Gateway) {
		for _, word := range []string{"one ", "two ", "three "} {
			g.Send(g.Ada, "c", strings.Repeat(word, 12))
		}
		var history []outside.Message
		g.Outside.Answers = chattest.Does(func(ctx context.Context, _ outside.Turn, host outside.Host) (err error) {
			history, err = host.History(ctx)
			return err
		})
		g.Send(g.Ada, "c", "hello")
		expect.Equal(t, "history", textsOf(history), []string{strings.Repeat("three ", 12), strings.TrimSpace("re: " + strings.Repeat("three ", 12))})
	})
}

func TestSteeringWaitsForAnOutsideAgentsCallAndLosesNoMessage(t *testing.T) {
	chattest.RunOutside(t, "acp", `while_busy = "steer"`, func(t *testing.T, g *chattest.Gateway) {
		called := make(chan struct{})
		g.Outside.Answers = chattest.Does(func(ctx context.Context, _ outside.Turn, host outside.Host) error {
			err := host.ToolStarted(outside.ToolCall{ID: "1"})
			<-called
			err = errors.Join(err, ctx.Err(), host.Text("called"), host.ToolEnded("1", false))
			<-ctx.Done()
			return errors.Join(err, ctx.Err())
		})
		g.Send(g.Ada, "c", "one")
		g.Outside.Answers = nil
		g.Send(g.Ada, "c", "two")
		g.Send(g.Ada, "c", "three")
		expect.Equal(t, "during the call", g.History(g.Ada, "c"), []string{"one", "two", "three"})
		close(called)
		chattest.Pass(0)
		expect.Equal(t, "after it", g.History(g.Ada, "c"), []string{"one", "aborted: called", "two", "aborted: ", "three", "re: two\n\nthree"})
	})
}

func TestAnAgentIsToldWhoSpeaksAndWhere(t *testing.T) {
	chattest.RunOutside(t, "agui", "", func(t *testing.T, g *chattest.Gateway) {
		chattest.Must(g.Submit(g.Direct("work", "eve").With("hello", func(in *wire.Ingress) { in.Message.SenderName = "Eve" })))
		turn := g.Outside.Turns()[0]
		expect.Equal(t, "the sender", turn.Message.Sender, outside.Sender{ID: "work:eve", Name: "Eve"})
		expect.Equal(t, "the channel and the text", []string{turn.Channel, turn.Message.Text}, []string{"work", "hello"})
		expect.Contains(t, turn.Context, "1 January 2000")
	})
}

func TestASteeredMessageIsSentOnceAndOnlyIfNoAgentHasHadIt(t *testing.T) {
	for name, c := range map[string]struct {
		first chattest.OutsideAnswer
		want  string
	}{
		"steered before its dispatch": {func(ctx context.Context, _ outside.Turn, host outside.Host) (outside.Result, error) {
			<-ctx.Done()
			return outside.Result{}, host.Dispatch(context.WithoutCancel(ctx), json.RawMessage(`"sent"`))
		}, "refund order 7\n\nplease"},
		"steered while connecting": {chattest.Does(func(ctx context.Context, _ outside.Turn, _ outside.Host) error {
			<-ctx.Done()
			return outside.Errorf(outside.Unreachable, "no connection")
		}), "refund order 7\n\nplease"},
		"steered once it was sent": {hangs, "please"},
	} {
		t.Run(name, func(t *testing.T) {
			chattest.RunOutside(t, "http", "while_busy = 'steer'\nidempotent = true", func(t *testing.T, g *chattest.Gateway) {
				g.Outside.Answers = c.first
				g.Send(g.Ada, "c", "refund order 7")
				g.Outside.Answers = hangs
				g.Send(g.Ada, "c", "please")
				g.Outside.Answers = nil
				g.Restart(0)
				turns := g.Outside.Turns()
				expect.Equal(t, "the message, also when it is sent again", []string{turns[1].Message.Text, turns[2].Message.Text}, []string{c.want, c.want})
				expect.Equal(t, "the state", string(turns[1].State), "")
			})
		})
	}
}

func TestAnotherAgentsSteeredTurnIsOnlyHistory(t *testing.T) {
	chattest.RunOutside(t, "http", `while_busy = "steer"`, func(t *testing.T, g *chattest.Gateway) {
		chattest.Must(g.Request(g.Ada, wire.MessageRequest{ConversationID: "c", Content: "call deploy", AgentID: "assistant"}))
		chattest.Must(g.Request(g.Ada, wire.MessageRequest{ConversationID: "c", Content: "hello", AgentID: "outside"}))
		expect.Equal(t, "the reply", lastOf(g.History(g.Ada, "c")), "re: hello")
	})
}

func TestAStoppedMessageMayHaveBeenActedOnAndAStateIsAlwaysStorable(t *testing.T) {
	chattest.RunOutside(t, "agui", "", func(t *testing.T, g *chattest.Gateway) {
		g.Outside.Answers = chattest.Does(func(ctx context.Context, _ outside.Turn, host outside.Host) error {
			err := errors.Join(host.Text("half"), host.Keep(json.RawMessage("\"Jos\xe9\"")))
			<-ctx.Done()
			return errors.Join(err, ctx.Err())
		})
		g.Send(g.Ada, "c", "one")
		g.Command(g.Ada, "c", "/stop")
		g.Outside.Answers = chattest.Does(func(ctx context.Context, turn outside.Turn, host outside.Host) error {
			all, err := host.History(ctx)
			expect.Equal(t, "the state", string(turn.State), "\"Jos\uFFFD\"")
			return errors.Join(err, host.Text(all[1].Text))
		})
		g.Send(g.Ada, "c", "two")
		expect.Equal(t, "the stopped reply", lastOf(g.History(g.Ada, "c")), "half\n\n[The reply was stopped. The message may have been acted on.]")
	})
}
