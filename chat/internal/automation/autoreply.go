package automation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/chat/internal/intake"
	"github.com/parley/parley/chat/internal/notice"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/chat/internal/turn"
	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

const (
	// A sender gets maxStreak templates in one chat, and then none until streakRest has passed since the last.
	// So an exchange with someone else's automatic answers ends, whatever the cool-downs are.
	maxStreak  = 20
	streakRest = time.Hour
	// maxEchoed bounds, in characters, each piece of a sender's text in an answer.
	maxEchoed = 500
)

var (
	errCoolingDown = errors.New("the rule is cooling down")
	errLooping     = errors.New("too many automatic answers in a row")
)

// AutoReplier applies the auto-reply rules. It is safe for concurrent use.
type AutoReplier struct {
	Config config.Config
	Intake Intake
	Logger *slog.Logger
}

// Accept gives a channel's message to the first rule that matches it, or else queues it for its agent.
func (a *AutoReplier) Accept(ctx context.Context, m intake.Message) (intake.Accepted, error) {
	for _, rule := range a.Config.AutoReplies() {
		now := time.Now().In(rule.Zone)
		if !matches(rule, m, now) {
			continue
		}
		accepted, err := a.apply(ctx, rule, m, now)
		switch {
		case errors.Is(err, errLooping):
			return a.ignore(ctx, m, rule, fmt.Sprintf("has answered this sender %d times in a row, which looks like a loop: it rests for an hour", maxStreak))
		case !errors.Is(err, errCoolingDown):
			return accepted, err
		case !rule.Continue:
			return a.ignore(ctx, m, rule, `is cooling down: shorten its cooldown, or set during_cooldown = "continue"`)
		}
	}
	return a.Intake.Queue(ctx, m)
}

func matches(rule config.AutoReply, m intake.Message, now time.Time) bool {
	in, user := m.Ingress, m.Sender.User
	isSender := func(name string) bool {
		return name == string(in.Principal.ChannelUserID) || (user != nil && !user.Outside && strings.EqualFold(name, user.Email))
	}
	return (rule.Channels == nil || slices.Contains(rule.Channels, in.Route.ChannelName)) &&
		(rule.Chats == nil || slices.Contains(rule.Chats, in.Route.AuthorizationChannelID)) &&
		(rule.Senders == nil || slices.ContainsFunc(rule.Senders, isSender)) &&
		(rule.Mentioned == nil || *rule.Mentioned == in.Mentioned) &&
		(rule.Direct == nil || *rule.Direct == in.Direct) &&
		rule.Hours.Holds(now, rule.Days) != rule.Outside &&
		(rule.Keywords == nil || rule.Keywords.MatchString(m.Record.Content)) &&
		(rule.Pattern == nil || rule.Pattern.MatchString(m.Record.Content))
}

// apply does what the rule says. It fails with errCoolingDown or errLooping, and has then stored nothing.
func (a *AutoReplier) apply(ctx context.Context, rule config.AutoReply, m intake.Message, now time.Time) (intake.Accepted, error) {
	if rule.Cooldown > 0 {
		m.Cooldowns = []store.Cooldown{{Key: text.JoinKey("rule", rule.Name, m.Sender.LimitKey), Uses: 1, Rest: rule.Cooldown, Refusal: errCoolingDown}}
	}
	switch kind := m.Ingress.Message.SenderKind; {
	case rule.Agent != "":
		m.AgentID = rule.Agent
		return a.Intake.Queue(ctx, m)
	case rule.Reply == "":
		return a.ignore(ctx, m, rule, "ignores such messages: narrow or remove it")
	case kind == wire.SenderAgent || kind == wire.SenderSystem:
		return a.ignore(ctx, m, rule, "answers no program, since that could loop")
	}
	answer := text.Storable(fillTemplate(rule, m.Record, now))
	if strings.TrimSpace(answer) == "" {
		return a.ignore(ctx, m, rule, "had nothing to say: its placeholders were empty")
	}
	change := changeFor(m, rule)
	streak := store.Cooldown{Key: text.JoinKey("streak", m.Sender.LimitKey), Uses: maxStreak, Rest: streakRest, Refusal: errLooping}
	change.Cooldowns = append(m.Cooldowns, streak)
	change.Deliveries = []wire.Egress{notice.Reply(m.Sender.Origin, m.CorrelationID, answer)}
	change.Receipt.Handled = m.HandledBy(fmt.Sprintf("the auto-reply rule %q", rule.Name), change.Deliveries)
	if err := a.Intake.ApplyMessage(ctx, m, change); err != nil {
		return intake.Accepted{}, err
	}
	a.Logger.Info("answered from a template", "event", "autoreply.answered", turn.LogAttrs(m.Sender.Origin, m.CorrelationID), "rule", rule.Name)
	return intake.Accepted{Receipt: change.Receipt}, nil
}

// ignore stores only the message's receipt. The caller lists the message among its channel's refusals.
func (a *AutoReplier) ignore(ctx context.Context, m intake.Message, rule config.AutoReply, why string) (intake.Accepted, error) {
	change := changeFor(m, rule)
	if err := a.Intake.ApplyMessage(ctx, m, change); err != nil {
		return intake.Accepted{}, err
	}
	return intake.Accepted{Receipt: change.Receipt, Ignored: fmt.Sprintf("the auto-reply rule %q %s", rule.Name, why)}, nil
}

func changeFor(m intake.Message, rule config.AutoReply) store.Change {
	return store.Change{
		Guard: m.Sender.Origin.Guard, ReplayKey: m.ReplayKey,
		Receipt: store.Receipt{Name: m.Conversation.Name, MessageID: m.Record.ID, AutoReply: rule.Name},
	}
}

func fillTemplate(rule config.AutoReply, m store.Message, now time.Time) string {
	var groups []string
	if rule.Pattern != nil {
		groups = rule.Pattern.FindStringSubmatch(m.Content)
	}
	return rule.Reply.Fill(func(name string) string {
		if number, err := strconv.Atoi(name); err == nil {
			return escapeLine(groups[number])
		}
		if groups != nil && rule.Pattern.SubexpIndex(name) > 0 {
			return escapeLine(groups[rule.Pattern.SubexpIndex(name)])
		}
		return map[string]string{
			"sender": escapeLine(string(m.SenderID)), "channel": m.Channel, "text": escapeLine(m.Content),
			"date": now.Format(time.DateOnly), "time": now.Format("15:04"),
		}[name]
	})
}

// escapeLine turns a sender's text into one short line of Markdown that shows it as it was typed.
func escapeLine(typed string) string { return text.PlainLine(fmt.Sprintf("%.*s", maxEchoed, typed)) }
