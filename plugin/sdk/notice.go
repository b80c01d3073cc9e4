package sdk

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/parley/parley/wire"
)

// noticePatience is how long a notice is tried. A chat that floods the bot is often rate limited by its platform too.
const noticePatience = 10 * time.Minute

// notifySender sends a notice in the background, outside the outbox. A sender gets the same one at most once a minute,
// and not while it is still on its way.
func (h *Host) notifySender(about wire.Ingress, text string) {
	route := about.Route
	key := fmt.Sprintf("notice %q %q %q", route.AuthorizationChannelID, about.Message.SenderID, text)
	if !h.rates.Allow(key, 1) {
		return
	}
	if _, underWay := h.notices.LoadOrStore(key, true); underWay {
		return
	}
	notice := wire.Egress{CorrelationID: about.CorrelationID, Route: route, Message: wire.Message{
		ID: rand.Text(), ChannelName: route.ChannelName, ChannelID: route.ResponseTarget.ChannelID, ThreadID: route.ResponseTarget.ThreadID,
		ReplyToID: about.NativeMessageID, SenderID: wire.UserID(route.LogicalAgentID), SenderKind: wire.SenderSystem,
		Content: text, ContentKind: wire.ContentText, Timestamp: time.Now().UTC(),
	}}
	go func() {
		defer h.notices.Delete(key)
		ctx, cancel := context.WithTimeout(h.life, noticePatience)
		defer cancel()
		_, err := Patiently(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, h.send(ctx, notice) })
		if err != nil && h.life.Err() == nil {
			h.Logger.Warn("could not send a notice", "event", "notice.failed", "error", err)
		}
	}()
}
