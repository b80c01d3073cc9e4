package reminder_test

import (
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

func TestRetentionSparesAConversationWithAReminderToCome(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		set(t, g, g.Ada, "c", `{"text":"tea","in":"3d"}`)
		g.Restart(48 * time.Hour)
		chattest.Must(g.Store.Expire(t.Context(), store.Retention{Conversations: time.Hour}))
		expect.Equal(t, "kept", texts(t, g, g.Ada), []string{"tea"})
	})
}

func TestAMessageCanStillBeEditedAfterAReminderHasPassedIt(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		ada := g.Direct("irc", "ada")
		setIn(t, g, ada, `{"text":"tea","in":"5s"}`)
		held := ada.Message("hold")
		chattest.Must(g.Submit(held))
		chattest.Pass(5 * time.Second)
		chattest.Must(g.Submit(ada.With("better", func(in *wire.Ingress) {
			in.Operation, in.NativeMessageID, in.Message.Timestamp = wire.OpMessageEdit, held.Ingress.NativeMessageID, time.Now()
		})))
		expect.Contains(t, ada.Hear(), "Reminder: tea", "re: better")
	})
}
