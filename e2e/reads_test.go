package e2e_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/parley/parley/internal/testing/harness"
)

const mebibyte = 1 << 20

// fillWithDashes adds messages of 1 MiB to ada's conversation "c", behind its first turn. Their IDs rise with their positions.
func (w *world) fillWithDashes(count int) {
	w.api.Post("/api/chat", object{"conversationId": "c", "content": "hello"}).OK()
	db, err := sql.Open("sqlite", filepath.Join(w.Dir, "data", "parley.db")+"?_pragma=busy_timeout(30000)")
	must(w.t, err)
	defer db.Close()
	for i := range count {
		_, err := db.ExecContext(w.t.Context(), `INSERT INTO messages (id, conversation_id, position, turn_id, status, created_at, detail, content)
			SELECT $1, conversation_id, $2, turn_id, '', created_at, '{}', $3 FROM messages WHERE position = 2`,
			fmt.Sprintf("00000000-0000-7000-8000-%012d", i), 4+2*i, strings.Repeat("-", mebibyte))
		must(w.t, err)
	}
}

// beginGet returns once the headers of ada's answer have come.
func (w *world) beginGet(ctx context.Context, path string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.URL+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+w.token)
	return (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Do(request)
}

// metricReader returns a function that reads one of the gateway's metrics.
func (w *world) metricReader(name string) func() float64 {
	admin := w.API(w.AddUser("reader-of-metrics@example.com", "--role", "admin"))
	return func() (value float64) {
		_, line, _ := strings.Cut(string(admin.Get("/metrics").OK().Body), "\n"+name+" ")
		_, err := fmt.Sscan(line, &value)
		must(w.t, err)
		return value
	}
}

func TestALargeListIsWholeAndTakesLittleMemory(t *testing.T) {
	const messages = 64
	w := newWorld(t)
	// The runtime keeps what it has once reserved for the heap, so this is the peak.
	heap := w.metricReader("go_memstats_heap_sys_bytes")
	w.fillWithDashes(messages)
	before := heap()

	for path, want := range map[string]int{
		"/api/conversations/c/messages?limit=1000":  2 + messages,
		"/api/conversations/search?q=--&limit=1000": messages,
	} {
		response, err := w.beginGet(t.Context(), path)
		must(t, err)
		var items []struct{ Content string }
		must(t, json.NewDecoder(response.Body).Decode(&items))
		must(t, response.Body.Close())
		equal(t, "the items of "+path, len(items), want)
		equal(t, "the length of the last", len(items[want-1].Content), mebibyte)
	}
	if grown := (heap() - before) / mebibyte; grown > messages*3/4 {
		t.Errorf("listing %d MiB grew the heap by %.0f MiB", messages, grown)
	}
}

func TestStalledListsKeepToTheirOwnersShare(t *testing.T) {
	w := newWorld(t, `limits.memory_bytes = "80 MiB"`)
	bobs := w.API(w.AddUser(bob))
	w.fillWithDashes(32)
	const path = "/api/conversations/c/messages"
	stalled, err := w.beginGet(t.Context(), path)
	must(t, err)
	defer stalled.Body.Close()

	contains(t, w.api.Get(path).Refused(429, "overloaded"), "limits.memory_bytes")
	equal(t, "her search that finds little", len(harness.Decode[[]object](w.api.Get("/api/conversations/search?q=hello"))), 2)
	bobs.Post("/api/chat", object{"conversationId": "c", "content": strings.Repeat("word ", 5000)}).OK()
	equal(t, "his messages", len(bobs.Messages("c")), 2)

	// What is left of her list is gone now, and she must not take its beginning for all of it.
	w.api.Do(http.MethodDelete, "/api/conversations/c", nil).OK()
	_, err = io.Copy(io.Discard, stalled.Body)
	equal(t, "the end of the stalled list", err, io.ErrUnexpectedEOF)
}

func TestHeavySearchesHoldUpNobodyAndEndWithTheirCaller(t *testing.T) {
	const searches = 200
	w := newWorld(t)
	cpu := w.metricReader("process_cpu_seconds_total")
	bobs := w.API(w.AddUser(bob))
	w.fillWithDashes(12)
	path := "/api/conversations/search?q=" + strings.Repeat("-", 499) + "x"
	before := cpu()
	for range 5 {
		w.api.Get(path).OK()
	}
	costOfOne := (cpu() - before) / 5

	ctx, hangUp := context.WithCancel(t.Context())
	var searching sync.WaitGroup
	var answered atomic.Int32
	for range searches {
		searching.Go(func() {
			if response, err := w.beginGet(ctx, path); err == nil {
				answered.Add(1)
				response.Body.Close()
			}
		})
	}
	harness.Eventually(t, "her searches to be under way", func() bool { return answered.Load() > 0 })
	bobs.Post("/api/chat", object{"conversationId": "c", "content": "hello"}).OK()
	equal(t, "his hits", len(harness.Decode[[]object](bobs.Get("/api/conversations/search?q=hello"))), 2)
	equal(t, "whether the gateway is ready", w.Ready(), true)
	if done := answered.Load(); done > searches/2 {
		t.Errorf("he and /ready waited for %d of her %d searches", done, searches)
	}

	hangUp()
	searching.Wait()
	before = cpu()
	// This one runs behind any of hers that are left.
	w.api.Get(path).OK()
	if spent := cpu() - before; spent > searches/8*costOfOne {
		t.Errorf("after she hung up the gateway spent %.2f s, and one search costs %.2f s", spent, costOfOne)
	}
}
