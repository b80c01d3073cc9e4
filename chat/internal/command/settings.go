package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

func (*Dispatcher) startAfresh(_ context.Context, inv *invocation) (string, error) {
	inv.changeConversation().ResetContext = true
	inv.data = map[string]any{"conversationId": inv.conversation.Name}
	return "Started afresh. Earlier messages stay in the history, but the model no longer sees them.", nil
}

func (*Dispatcher) model(_ context.Context, inv *invocation) (string, error) {
	settings := &inv.settings
	answer := fmt.Sprintf("The model is %s. You can choose from: %s.", settings.Model, strings.Join(settings.ModelNames(), ", "))
	if inv.args != "" {
		if err := settings.ChooseModel("", inv.args); err != nil {
			return "", err
		}
		inv.changeConversation().Model = new(settings.Model.String())
		answer = fmt.Sprintf("The model is now %s.", settings.Model)
	}
	inv.data = map[string]any{"provider": settings.Model.Provider, "modelId": settings.Model.ID, "models": settings.ModelNames()}
	return answer, nil
}

const thinkingChoices = "off, minimal, low, medium or high"

// ParseThinking reads a thinking level in any letter case.
func ParseThinking(name string) (wire.ThinkingLevel, error) {
	level := wire.ThinkingLevel(strings.ToLower(name))
	if !slices.Contains(wire.ThinkingLevels(), level) {
		return "", wire.Errorf(wire.CodeInvalidRequest, "the thinking level must be %s", thinkingChoices)
	}
	return level, nil
}

func (*Dispatcher) thinking(_ context.Context, inv *invocation) (string, error) {
	if inv.settings.Agent.Outside != nil && inv.args != string(wire.ThinkingOff) {
		return "", wire.Errorf(wire.CodeInvalidRequest, "agent %s decides for itself how long it thinks", inv.settings.Agent.ID)
	}
	answer := fmt.Sprintf("Thinking is %s. You can choose %s.", inv.settings.Thinking, thinkingChoices)
	if inv.args != "" {
		level, err := ParseThinking(inv.args)
		if err != nil {
			return "", err
		}
		inv.settings.Thinking = level
		inv.changeConversation().Thinking = &level
		answer = fmt.Sprintf("Thinking is now %s.", level)
	}
	inv.data = map[string]any{"thinkingLevel": inv.settings.Thinking}
	return answer, nil
}

func (d *Dispatcher) status(ctx context.Context, inv *invocation) (string, error) {
	progress, err := d.Store.Progress(ctx, inv.conversation.Record.ID)
	if err != nil {
		return "", err
	}
	unfinished, err := d.Store.UnfinishedTurns(ctx, inv.conversation.Record.ID)
	if err != nil {
		return "", err
	}
	var turns int64
	if len(progress) > 0 {
		turns = progress[0].LastSeq
	}
	settings := inv.settings
	inv.data = map[string]any{
		"agentId": settings.Agent.ID, "provider": settings.Model.Provider, "modelId": settings.Model.ID, "thinkingLevel": settings.Thinking,
		"turns": turns, "unfinishedTurns": unfinished,
	}
	answerer := fmt.Sprintf("Agent %s on %s", settings.Agent.ID, settings.Model)
	if settings.Agent.Outside == nil {
		answerer += fmt.Sprintf(", thinking %s", settings.Thinking)
	}
	return fmt.Sprintf("%s. Turns: %d, of which %d running or queued.", answerer, turns, unfinished), nil
}

func (d *Dispatcher) usage(ctx context.Context, inv *invocation) (string, error) {
	statement, err := d.Ledger.Statement(ctx, store.Account{
		Tenant: inv.sender.Tenant, Person: inv.sender.Person, AgentID: inv.settings.Agent.ID, Channel: inv.sender.Subject().Channel,
	})
	if err != nil {
		return "", err
	}
	var lines []string
	inv.data = map[string]any{}
	for _, period := range []struct {
		key, label string
		used       store.Amount
	}{{"today", "Today", statement.Today}, {"month", "This month", statement.Month}} {
		cost := config.Money(period.used.Cost).Float()
		inv.data[period.key] = map[string]any{"tokens": period.used.Tokens, "cost": cost}
		lines = append(lines, fmt.Sprintf("%s: %d tokens, at a cost of %.4f.", period.label, period.used.Tokens, cost))
	}
	return "- " + strings.Join(append(lines, statement.Budgets...), "\n- "), nil
}
