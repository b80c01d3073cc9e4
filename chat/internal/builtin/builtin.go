// Package builtin is the source of the gateway's own tools. Each feature supplies its tools, and this package offers and calls them.
//
// Guarantees:
//   - Who a call is for comes from the gateway, as it is at that moment, and never from the model's arguments.
//   - A tool is called only if it would be offered at that moment.
//   - A tool changes nothing itself. Its effect commits with its result, so a crash neither loses nor repeats it.
package builtin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/auth"
	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// Caller is for whom, and where, a tool is offered or called. The sender is still admitted, and still stands for the turn's user.
type Caller struct {
	// Caller has its Name, TimeZone and Private.
	tool.Caller
	Turn         store.Turn
	Agent        config.Agent
	Conversation store.Conversation
	// Subjects must all be allowed by an access rule.
	Subjects []auth.Subject
}

// Tool is a built-in tool. Its description and schema never change, so that a prompt's prefix stays cached.
type Tool struct {
	provider.Tool
	// Offered reports whether the caller's agent has the tool, and it may be used there.
	Offered func(Caller) bool
	// Run only reads. A *wire.Error is a refusal, whose text the model gets. Any other error fails the turn.
	Run func(ctx context.Context, caller Caller, arguments json.RawMessage) (Result, error)
}

// Result is what a call gave.
type Result struct {
	Text string
	// Files go to the person with the reply.
	Files []tool.File
	// Effect may be nil.
	Effect *Effect
}

// Effect is what a call changes.
type Effect struct {
	Change store.Effect
	// Explain turns a refusal of the Change into a *wire.Error, which the model then gets in place of the result.
	// It returns any other error as it is, and may be nil.
	Explain func(error) error
	// AfterCommit may be nil.
	AfterCommit func()
}

// Decode reads a call's arguments. It refuses any that the tool does not have, so that the model learns that they had no effect.
func Decode[T any](arguments json.RawMessage) (decoded T, err error) {
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&decoded); err != nil {
		return decoded, wire.Errorf(wire.CodeInvalidRequest, "its arguments do not fit the tool: %.200s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return decoded, nil
}

// Registry holds all the built-in tools. It must not change once a turn has run.
type Registry struct {
	Tools []Tool
	// Memory returns the paragraph of the system prompt with what has been saved for the caller, or "". It is asked for each model call.
	Memory func(context.Context, Caller) (string, error)
}

// Source is a turn's tool.Source.
type Source struct {
	Registry *Registry
	// Caller returns nil if the sender may use no tool any more.
	Caller func(context.Context) (*Caller, error)
}

// List implements tool.Source.
func (s Source) List(ctx context.Context, _ tool.Caller) (tools []provider.Tool, err error) {
	caller, err := s.Caller(ctx)
	if caller == nil || err != nil {
		return nil, err
	}
	for _, t := range s.Registry.Tools {
		if t.Offered(*caller) {
			tools = append(tools, t.Tool)
		}
	}
	return tools, nil
}

// Call implements tool.Source.
func (s Source) Call(ctx context.Context, _ tool.Caller, call tool.Call) (tool.Result, error) {
	caller, err := s.Caller(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	i := slices.IndexFunc(s.Registry.Tools, func(t Tool) bool { return caller != nil && t.Name == call.Ref.Tool && t.Offered(*caller) })
	if i < 0 {
		return tool.Failure("This call was not made: the tool is no longer available."), nil
	}
	result, err := s.Registry.Tools[i].Run(ctx, *caller, call.Arguments)
	if failure, refused := Refusal(err); refused {
		return failure, nil
	}
	if err != nil {
		return tool.Result{}, err
	}
	made := tool.Result{Text: result.Text, ForUser: result.Files}
	if result.Effect != nil {
		made.Effect = result.Effect
	}
	return made, nil
}

// Refusal is the result of a call that was refused, if err is a refusal.
func Refusal(err error) (result tool.Result, refused bool) {
	refusal, refused := errors.AsType[*wire.Error](err)
	if !refused {
		return result, false
	}
	return tool.Failure("This call was not made: %s.", refusal.Message), true
}

// Memory is Registry.Memory for the turn's caller.
func (s Source) Memory(ctx context.Context) (string, error) {
	caller, err := s.Caller(ctx)
	if caller == nil || err != nil || s.Registry.Memory == nil {
		return "", err
	}
	return s.Registry.Memory(ctx, *caller)
}
