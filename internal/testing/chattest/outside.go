package chattest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/parley/parley/internal/outside"
)

// OutsideAnswer is what a scripted outside agent does with a turn.
type OutsideAnswer func(ctx context.Context, turn outside.Turn, host outside.Host) (outside.Result, error)

// Outside is the client of any configured agent whose ID is "outside". Set Answers before a turn runs.
type Outside struct {
	// Answers defaults to dispatching the turn, and replying "re: " and its text.
	Answers OutsideAnswer
	// Resumes makes the client an outside.Resumer, from the next node on.
	Resumes OutsideAnswer

	mu    sync.Mutex
	turns []outside.Turn
}

// Answer implements outside.Client.
func (o *Outside) Answer(ctx context.Context, turn outside.Turn, host outside.Host) (outside.Result, error) {
	o.mu.Lock()
	o.turns = append(o.turns, turn)
	o.mu.Unlock()
	if o.Answers != nil {
		return o.Answers(ctx, turn, host)
	}
	return outside.Result{}, errors.Join(host.Dispatch(ctx, nil), host.Text("re: "+turn.Message.Text))
}

// Check implements outside.Client.
func (*Outside) Check(context.Context) (string, error) { return "scripted", nil }

// Close implements outside.Client.
func (*Outside) Close() {}

// Turns lists what Answer has been given.
func (o *Outside) Turns() []outside.Turn {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.turns)
}

type resumingOutside struct{ *Outside }

func (o resumingOutside) Resume(ctx context.Context, turn outside.Turn, host outside.Host) (outside.Result, error) {
	return o.Resumes(ctx, turn, host)
}

func (o *Outside) client() outside.Client {
	if o.Resumes != nil {
		return resumingOutside{o}
	}
	return o
}

func outsideConfig(kind, keys string) string {
	where := `url = "http://agent.invalid/"`
	if kind == "acp" {
		where = `command = ["never-started"]`
	}
	return `
[[channels]]
name = "work"
plugin = "fake"
external = true
service_token = "the-service-token-of-the-workplace"
bindings = [{ direct = true, agent = "outside", default_role = "operator" }]

[[agents]]
id = "outside"
kind = "` + kind + `"
` + where + "\n" + keys + "\n"
}

// Does makes an OutsideAnswer that dispatches the turn, and then does the work.
func Does(work func(ctx context.Context, turn outside.Turn, host outside.Host) error) OutsideAnswer {
	return func(ctx context.Context, turn outside.Turn, host outside.Host) (outside.Result, error) {
		if err := host.Dispatch(ctx, nil); err != nil {
			return outside.Result{}, err
		}
		return outside.Result{}, work(ctx, turn, host)
	}
}

// RunOutside is Run with the agent "outside", of a kind and with further keys. It answers clients, and direct chats on the channel "work".
func RunOutside(t *testing.T, kind, keys string, test func(*testing.T, *Gateway)) {
	t.Helper()
	Run(t, "", func(t *testing.T, g *Gateway) {
		g.EditConfig("[[agents]]\nid = \"assistant\"", outsideConfig(kind, keys)+"[[agents]]\nid = \"assistant\"")
		test(t, g)
	})
}
