package admission_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/parley/parley/chat/internal/admission"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

const mib = 1 << 20

func TestLargeRequestsLeaveRoomForSmallOnes(t *testing.T) {
	for _, flooders := range []int{1, 10, 100} {
		synctest.Test(t, func(t *testing.T) {
			const budget = 128 * mib
			c := admission.New(admission.Deps{MemoryBytes: budget})
			for i := range 200 {
				go func() { _, _ = c.HoldMemory(t.Context(), fmt.Sprint(i%flooders), 4*mib) }()
			}
			synctest.Wait()
			if held := c.Load().MemoryBytes; held >= budget || flooders == 1 && held > budget/3 {
				t.Errorf("%d flooders hold %d MiB", flooders, held/mib)
			}
			began := time.Now()
			chattest.Must(c.HoldMemory(t.Context(), "quiet", mib))
			expect.Equal(t, "the quiet owner's wait", time.Since(began), 0)
		})
	}
}

func TestARequestWaitsForMemoryAndIsThenRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := admission.New(admission.Deps{MemoryBytes: 12 * mib})
		release := chattest.Must(c.HoldMemory(t.Context(), "ada", 3*mib))
		chattest.Refused(t, chattest.Err(c.HoldMemory(t.Context(), "ada", 3*mib)), wire.CodeOverloaded, "limits.memory_bytes")
		time.AfterFunc(5*time.Second, release)
		chattest.Must(c.HoldMemory(t.Context(), "ada", 3*mib))()
		expect.Equal(t, "held at the end", c.Load().MemoryBytes, 0)
	})
}

func TestARequestLargerThanTheBudgetGoesAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := admission.New(admission.Deps{MemoryBytes: mib})
		release := chattest.Must(c.HoldMemory(t.Context(), "ada", 5*mib))
		chattest.Refused(t, chattest.Err(c.HoldMemory(t.Context(), "bob", 5*mib)), wire.CodeOverloaded)
		release()
		chattest.Must(c.HoldMemory(t.Context(), "bob", 5*mib))
	})
}

func TestATurnWaitsForMemoryAsLongAsItMust(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		release := chattest.Must(g.Chat.HoldMemory(t.Context(), "someone", g.Config.Limits().MemoryBytes))
		g.Send(g.Ada, "c", "hello")
		watcher := g.Watch(g.Ada, "c", "")
		chattest.Pass(30 * time.Second)
		release()
		chattest.Pass(0)
		expect.Equal(t, "events", watcher.Seen(), []string{"message hello", "start 1", "waiting memory", "text re: hello", "end completed"})
		expect.Equal(t, "held at the end", g.Chat.Load().MemoryBytes, 0)
	})
}
