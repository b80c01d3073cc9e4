package store

import (
	"context"
	"errors"
	"time"

	"github.com/parley/parley/wire"
)

// Change is all that a command does to a conversation. It commits as one, with its receipt and its answer.
type Change struct {
	// ReplayKey may be empty, and then Receipt is not kept.
	ReplayKey string
	Receipt   Receipt
	// Conversation is created if it is new, unless MustExist is set. It is nil for a command that touches none.
	Conversation *Conversation
	MustExist    bool

	Model        *string
	Thinking     *wire.ThinkingLevel
	ResetContext bool
	// IssueStopApproval and SpendStopApproval are hashes of approval IDs.
	IssueStopApproval string
	ApprovalTTL       time.Duration
	SpendStopApproval string
	// Stop asks every unfinished turn to end as aborted.
	Stop bool
	// StopTurns asks only these to, in any conversation.
	StopTurns []OpenTurn
	Zone      *ZoneChange
	// Decision answers a tool approval, of any conversation.
	Decision *Decision
	People   PeopleChange
	Tools    ToolChange
	// Effect, unless it is nil, is a change that a built-in tool can make too.
	Effect    Effect
	Cooldowns []Cooldown
	Audit     *AuditEntry

	Deliveries []wire.Egress
	// Guard covers the deliveries, unless it is nil.
	Guard *Guard
}

// ErrApprovalInvalid says that an approval is spent, expired, unknown or for another conversation.
var ErrApprovalInvalid = errors.New("the approval is not valid")

// Apply commits a Change and returns the conversation as it then is.
// It refuses with ErrDuplicate, ErrNoConversation, ErrApprovalInvalid, ErrDecided, ErrLinkCodeInvalid, ErrChatTaken, ErrTooManySurfaces,
// or the Effect's own refusal.
func (s *Store) Apply(ctx context.Context, change Change) (Conversation, error) {
	return writeResult(ctx, s, func(q querier) (c Conversation, err error) {
		if err := insertReceipt(q, change.ReplayKey, change.Receipt); err != nil {
			return c, err
		}
		if err := spendCooldowns(q, change.Cooldowns); err != nil {
			return c, err
		}
		if err := addAudit(q, change.Audit); err != nil {
			return c, err
		}
		if change.Conversation != nil {
			if c, err = changeConversation(q, change); err != nil {
				return c, err
			}
		}
		if err := stopTurns(q, change.StopTurns); err != nil {
			return c, err
		}
		if err := changeZone(q, change.Zone); err != nil {
			return c, err
		}
		if change.Decision != nil {
			if err := decide(q, *change.Decision); err != nil {
				return c, err
			}
		}
		if err := changePeople(q, change.People); err != nil {
			return c, err
		}
		if err := changeTools(q, change.Tools); err != nil {
			return c, err
		}
		if change.Effect != nil {
			if err := change.Effect.apply(q); err != nil {
				return c, err
			}
		}
		return c, enqueueGuarded(q, change.Deliveries, change.Guard)
	})
}

func changeConversation(q querier, change Change) (Conversation, error) {
	c, err := writeConversation(q, *change.Conversation, 0, change.MustExist)
	if err != nil {
		return c, err
	}
	if err := changeStopApprovals(q, c.ID, change); err != nil {
		return c, err
	}
	if change.Stop {
		if _, err := q.exec(plainStop, c.ID); err != nil {
			return c, err
		}
	}
	if change.Model != nil {
		c.Model = *change.Model
	}
	if change.Thinking != nil {
		c.Thinking = *change.Thinking
	}
	if change.ResetContext {
		c.ContextFrom = c.LastSeq + 1
		if _, err := q.exec(`UPDATE conversations SET reset_at = $2 WHERE id = $1`, c.ID, time.Now().UnixMilli()); err != nil {
			return c, err
		}
	}
	_, err = q.exec(`UPDATE conversations SET model = $2, thinking = $3, context_from = $4 WHERE id = $1`, c.ID, c.Model, c.Thinking, c.ContextFrom)
	return c, err
}

func changeStopApprovals(q querier, id wire.ConversationID, change Change) error {
	if change.SpendStopApproval != "" {
		return q.change(ErrApprovalInvalid, `DELETE FROM stop_approvals WHERE id_hash = $1 AND conversation_id = $2 AND expires_at > now_ms()`,
			change.SpendStopApproval, id)
	}
	if change.IssueStopApproval == "" {
		return nil
	}
	if _, err := q.exec(`DELETE FROM stop_approvals WHERE expires_at <= now_ms()`); err != nil {
		return err
	}
	_, err := q.exec(`INSERT INTO stop_approvals (id_hash, conversation_id, expires_at) VALUES ($1, $2, now_ms() + $3)`,
		change.IssueStopApproval, id, change.ApprovalTTL.Milliseconds())
	return err
}
