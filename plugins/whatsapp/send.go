package whatsapp

import (
	"context"
	"errors"
	"net/http"

	"github.com/parley/parley/plugin/sdk"
	"github.com/parley/parley/wire"
)

// maxChats bounds the memory spent on typing indicators.
const maxChats = 10_000

func (c *channel) Send(ctx context.Context, e wire.Egress) error {
	render := toWhatsApp
	if e.Message.ContentKind == wire.ContentText {
		render = literal
	}
	return c.host.Deliver(ctx, e, split(e.Message.Content, render), func(ctx context.Context, part sdk.Part) (string, error) {
		request := map[string]any{
			"recipient_type": "individual", "type": "text", "text": map[string]any{"body": render(part.Text), "preview_url": false},
			// This comes back in the status that reports a late failure.
			"biz_opaque_callback_data": e.Message.ID,
		}
		// A user ID in "to" is accepted, and then never delivered.
		if chat := string(part.Route.ResponseTarget.ChannelID); isUserID(chat) {
			request["recipient"] = chat
		} else {
			request["to"] = "+" + digits(chat)
		}
		return "", c.post(ctx, request)
	})
}

// Typing also marks the message as read, without which WhatsApp shows no indicator. It ends with the reply.
func (c *channel) Typing(ctx context.Context, route wire.Route, typing bool) error {
	c.mu.Lock()
	latest := c.latest[route.ResponseTarget.ChannelID]
	c.mu.Unlock()
	if !typing || latest == "" {
		return nil
	}
	return c.post(ctx, map[string]any{"status": "read", "message_id": latest, "typing_indicator": map[string]string{"type": "text"}})
}

func (c *channel) remember(chat wire.ChannelID, messageID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.latest) >= maxChats {
		clear(c.latest)
	}
	c.latest[chat] = messageID
}

// post has the credentials and the connection tested after a failure that is not about this one message.
func (c *channel) post(ctx context.Context, request map[string]any) error {
	request["messaging_product"] = "whatsapp"
	err := classify(c.graph(ctx, http.MethodPost, string(c.settings.PhoneNumberID)+"/messages", request, &struct{}{}))
	if _, classified := errors.AsType[*wire.DeliveryError](err); err != nil && !classified {
		select {
		case c.doubts <- struct{}{}:
		default:
		}
	}
	return err
}
