package store

import (
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/parley/parley/wire"
)

func (f fixture) post(deliveries ...wire.Egress) error {
	_, err := f.Apply(f.t.Context(), Change{Deliveries: deliveries})
	return err
}

func (f fixture) lease() Lease {
	f.t.Helper()
	lease, err := f.AcquireLease(f.t.Context(), "irc", "a")
	f.must(err)
	return lease
}

// deliver completes the first pending rows, one at a time, and returns their IDs.
func (f fixture) deliver(lease Lease, most int) (ids []string) {
	f.t.Helper()
	for len(ids) < most {
		rows, err := f.NextDeliveries(f.t.Context(), "irc", 1)
		f.must(err)
		if len(rows) == 0 {
			break
		}
		ids = append(ids, rows[0].Egress.Message.ID)
		f.must(f.CompleteDelivery(f.t.Context(), lease, rows[0].Egress.Message.ID))
	}
	return ids
}

// stepClockBack makes what is stored look as it does after the clock has stepped back a minute.
func (f fixture) stepClockBack(table string) {
	f.t.Helper()
	f.must(f.writeOne(f.t.Context(), `UPDATE `+table+` SET created_at = created_at + 60000`))
}

func deliveriesIgnoreTheClock(f fixture) {
	f.open()
	ctx, lease := f.t.Context(), f.lease()
	// IDs are made from a clock too, so these fall.
	for _, id := range []string{"9", "8", "7", "6"} {
		f.must(f.post(egress(id, "x")))
		f.stepClockBack("outbox")
	}
	f.must(f.BuryDelivery(ctx, lease, "9", "refused"))
	f.must(f.ReviveDelivery(ctx, "irc", "9"))
	f.must(f.RevokeDelivery(ctx, lease, "7", "failed"))
	f.equal("the order", f.deliver(lease, 10), []string{"8", "6", "9"})
	f.equal("queues", f.count("outbox_queues"), 0)
}

func noDeliveryIsStranded(f fixture) {
	f.open()
	const senders, each = 4, 25
	lease, posted := f.lease(), make(chan struct{}, senders*each)
	var sending sync.WaitGroup
	for sender := range senders {
		sending.Go(func() {
			for i := range each {
				f.refused("a post", f.post(egress(fmt.Sprint(sender, " ", i), "x")), nil)
				posted <- struct{}{}
			}
		})
	}
	defer sending.Wait()
	// The queue keeps running empty while others join it.
	next := make([]int, senders)
	for range senders * each {
		<-posted
		ids := f.deliver(lease, 1)
		if len(ids) == 0 {
			f.t.Fatal("a pending delivery is in no queue")
		}
		var sender, i int
		_, err := fmt.Sscan(ids[0], &sender, &i)
		f.must(err)
		f.equal("the next of sender "+strconv.Itoa(sender), i, next[sender])
		next[sender]++
	}
}

func queuesTakeTurns(f fixture) {
	f.open()
	ctx, lease := f.t.Context(), f.lease()
	f.must(f.post(egress("p", "postponed"), egress("l1", "long"), egress("l2", "long"), egress("l3", "long")))
	f.must(f.writeOne(ctx, `UPDATE outbox_queues SET head_since = head_since - 1000`))
	f.must(f.post(egress("s", "short")))
	f.must(f.writeOne(ctx, `UPDATE outbox_queues SET head_since = head_since - 1000`))
	f.must(f.PostponeDelivery(ctx, lease, "p", time.Hour, "busy"))
	f.equal("the order", f.deliver(lease, 10), []string{"l1", "s", "l2", "l3", "p"})
}

func deliveriesLeaveOutAChat(f fixture) {
	f.open()
	thread := egress("thread", "busy")
	thread.Route.ResponseTarget.ThreadID = "1"
	_, err := f.finish(*f.accept("c", "", "hello").Claimed, egress("own", "busy"), thread, egress("other", "busy2"))
	f.must(err)
	rows, err := f.NextDeliveriesExcept(f.t.Context(), "irc", []wire.ChannelID{"busy"}, 1)
	f.must(err)
	f.equal("the row", []any{len(rows), rows[0].Egress.Message.ID, rows[0].Chat()}, []any{1, "other", wire.ChannelID("busy2")})
}
