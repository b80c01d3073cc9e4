package e2e_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parley/parley/internal/testing/harness"
	"github.com/parley/parley/internal/testing/overload"
)

// expectPeakUnder checks the most memory that the gateway has had resident.
func expectPeakUnder(t *testing.T, g *harness.Gateway, mebibytes int) {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprint("/proc/", g.PID(), "/status"))
	must(t, err)
	_, field, _ := strings.Cut(string(status), "\nVmHWM:")
	var kibibytes int
	_, err = fmt.Sscan(field, &kibibytes)
	must(t, err)
	t.Logf("peak resident memory: %d MiB", kibibytes/1024)
	if kibibytes/1024 >= mebibytes {
		t.Errorf("that is not under %d MiB", mebibytes)
	}
}

// overlappingModel answers once so many requests of at least minBytes have come, so that their turns overlap.
// Unlike fakemodel, it keeps nothing. It returns its URL.
func overlappingModel(t *testing.T, requests, minBytes int64) string {
	var whole atomic.Int64
	allHere := make(chan struct{})
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, err := io.Copy(io.Discard, r.Body)
		if err != nil || size < minBytes {
			http.Error(w, "the request is not whole", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		w.(http.Flusher).Flush()
		if whole.Add(1) == requests {
			close(allHere)
		}
		select {
		case <-allHere:
		case <-r.Context().Done():
		}
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"seen"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(model.Close)
	return model.URL
}

func TestOneImageInManyMessagesIsStreamed(t *testing.T) {
	t.Parallel()
	harness.UsePlainBinary(t)
	const messages = 25
	// Once scaled, the image still has over a megabyte.
	g := harness.Start(t, harness.Agent(overlappingModel(t, messages, 1<<20)))
	member := overload.Member{Addr: g.Addr, Token: g.AddUser(ada), Prompt: "look"}
	must(t, member.OneImageInManyMessages(t.Context(), messages))
	expectPeakUnder(t, g, 200)
}

func TestAStreamingTurnKeepsNoPrompt(t *testing.T) {
	t.Parallel()
	harness.UsePlainBinary(t)
	const messages, size = 200, 1 << 20
	g := harness.Start(t, harness.Agent(overlappingModel(t, messages, size)), `limits.memory_bytes = "32 MiB"`)
	member := overload.Member{Addr: g.Addr, Token: g.AddUser(ada), Prompt: strings.Repeat("a", size)}
	must(t, member.Turns(t.Context(), messages))
	expectPeakUnder(t, g, messages*size>>20)
}

func TestBodiesOfEmptyObjectsAreRefusedUndecoded(t *testing.T) {
	harness.UsePlainBinary(t)
	w := newWorld(t)
	must(t, overload.Member{Addr: w.Addr, Token: w.token}.EmptyObjects(t.Context()))
	many := `{"content":"x","attachments":[{}` + strings.Repeat(",{}", 60_000) + `]}`
	contains(t, w.api.Post("/api/chat", many).Refused(400, "invalid_request"), "100000", "JSON values")
	expectPeakUnder(t, w.Gateway, 150)
}

func TestUnfinishedPayloadsShareOneBound(t *testing.T) {
	for name, begin := range map[string]func(overload.Member, context.Context, int) error{
		"bodies":  overload.Member.UnfinishedBodies,
		"packets": overload.Member.UnfinishedPackets,
	} {
		t.Run(name, func(t *testing.T) {
			harness.UsePlainBinary(t)
			w := newWorld(t)
			admin := w.API(w.AddUser(root, "--role", "admin"))
			gauge := func(name string) (value float64) {
				_, rest, _ := strings.Cut(string(admin.Get("/metrics").OK().Body), "\n"+name+" ")
				_, err := fmt.Sscan(rest, &value)
				must(t, err)
				return value
			}
			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			must(t, begin(overload.Member{Addr: w.Addr, Token: w.token}, ctx, 100))
			harness.Eventually(t, "payloads that wait", func() bool { return gauge("parley_memory_waiting") >= 10 })
			equal(t, "MiB held, an eighth of the budget", math.Round(gauge("parley_memory_held_bytes")/(1<<20)), 16)

			say(w.api, "c", "a small message of the same member's")
			admin.Post("/api/chat", object{"content": strings.Repeat("word ", 200_000)}).OK()
			hangUp()
			harness.Eventually(t, "the memory to be free", func() bool { return gauge("parley_memory_held_bytes") == 0 })
			expectPeakUnder(t, w.Gateway, 175)
		})
	}
}
