//go:build peers && linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/harness"
	"github.com/parley/parley/internal/testing/samples"
)

// handbookProse has 50,000 words, which are as unevenly common as those of a language.
func handbookProse(seed uint64) func(words int) string {
	ranks := rand.NewZipf(rand.New(rand.NewPCG(seed, 0)), 1.05, 2, 50_000)
	return func(words int) string {
		text := make([]string, words)
		for i := range text {
			text[i] = fmt.Sprint("w", ranks.Uint64())
		}
		return strings.Join(text, " ")
	}
}

// A search is timed at the model, from its call to the request with the result. That includes storing the call and the result.
func TestKnowledgeSearch(t *testing.T) {
	dir, prose := t.TempDir(), handbookProse(1)
	documents := size(10_000, 50)
	for i := range documents {
		text := "# " + prose(3)
		for range 4 {
			text += "\n\n## " + prose(3) + "\n\n" + prose(150)
		}
		samples.WriteFiles(t, dir, map[string]string{fmt.Sprintf("part%d/page%d.md", i%100, i): text})
	}
	compare(t, side{"Parley", func(t *testing.T) figures {
		called, took := make(chan time.Time, 1), make(chan float64, 1)
		m := fakemodel.New(t, func(req *fakemodel.Request, s *fakemodel.Stream) {
			if last := req.Last(); last.Role == "tool" {
				took <- milliseconds(<-called)
				s.Text(fmt.Sprint(strings.Contains(last.Text, "[Passage from") && !strings.Contains(last.Text, "incomplete")))
				return
			}
			called <- time.Now()
			s.ToolCall("call_1", "knowledge_search", fmt.Sprintf(`{"query":%q}`, req.Last().Text))
		})
		g := harness.New(t, harness.Agent(m.URL), fmt.Sprintf(`
knowledge = [{ name = "handbook", dir = %q }]
agents = [{ id = "librarian", model = "fake/small", knowledge = ["handbook"] }]`, filepath.ToSlash(dir)))
		token := g.AddUser("ada@example.com")
		began := time.Now()
		g.Start()
		for !strings.Contains(g.Stderr(), "knowledge.indexed") {
			if time.Sleep(50 * time.Millisecond); time.Since(began) > 5*time.Minute {
				t.Fatal("the folder was not indexed")
			}
		}
		indexing := time.Since(began).Seconds()
		question := handbookProse(2)
		var times []float64
		for i := range size(200, 5) {
			request := map[string]string{"agentId": "librarian", "conversationId": fmt.Sprint("c", i), "content": "w1 " + question(1+i%12)}
			if answer := g.API(token).Post("/api/chat", request).OK(); !strings.Contains(string(answer.Body), `"true"`) {
				t.Fatalf("the search found nothing, or was incomplete: %s", answer.Body)
			}
			times = append(times, <-took)
		}
		return figures{
			"first indexing, s": indexing, "search p50, ms": quantile(times, 0.5), "search p95, ms": quantile(times, 0.95),
			"resident memory, MiB": memory(t, g.PID(), "status", "VmRSS"),
		}
	}})
}
