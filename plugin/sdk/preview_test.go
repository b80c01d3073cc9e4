package sdk_test

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/parley/parley/plugin/sdk/sdktest"
	"github.com/parley/parley/wire"
)

var errNoDatabase = errors.New("the database is away")

func TestNoPreviewIsPostedWhileTheGatewayCannotRecordIt(t *testing.T) {
	b, g := startBoard(t)
	b.say(from("ada", "hello"))
	reply := g.Reply(g.Next(), "the whole reply")
	var tries atomic.Int32
	g.InterceptPreviews(func(wire.Preview) error {
		tries.Add(1)
		return errNoDatabase
	})
	g.Stream(reply)("the whole")
	sdktest.Eventually(t, "a second try", func() bool { return tries.Load() > 1 })
	equal(t, "shown", b.shown(), nil)

	equal(t, "the delivery", g.Send(reply), nil)
	equal(t, "shown", b.shown(), []string{"the whole reply"})
}

func TestAPreviewIsRecordedLateAndReplacedByTheNextProcess(t *testing.T) {
	b, g := startBoard(t)
	b.say(from("ada", "hello"))
	reply := g.Reply(g.Next(), "the whole reply")
	var refused atomic.Bool
	g.InterceptPreviews(func(preview wire.Preview) error {
		if preview.PreviewID == "" {
			return nil
		}
		refused.Store(true)
		return errNoDatabase
	})
	g.Stream(reply)("the whole")
	sdktest.Eventually(t, "a refusal of the ID", refused.Load)
	g.Live(wire.Live{Kind: wire.LiveEnd, TurnID: reply.TurnID})
	g.InterceptPreviews(nil)
	sdktest.Eventually(t, "the preview's ID", func() bool { return g.PreviewID(reply) != "" })

	g.Restart()
	equal(t, "the delivery", g.Send(reply), nil)
	equal(t, "shown", b.shown(), []string{"the whole reply"})
}
