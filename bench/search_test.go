//go:build peers && linux

package bench

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/testing/harness"
	"github.com/parley/parley/store"
)

var commonWords = strings.Fields("the to and of a i is in you it for that we what about did say with on this")

// someWords follow Zipf's law over 50,000 words, so most messages have the commonest.
func someWords(random *rand.Rand, count int) string {
	text := make([]string, count)
	for i := range text {
		rank := int(math.Pow(50_000, random.Float64())) - 1
		if rank < len(commonWords) {
			text[i] = commonWords[rank]
			continue
		}
		for ; rank > 0; rank /= 20 {
			text[i] += string("bcdfghjklmnpqrstvwxz"[rank%20]) + string("aeiou"[rank%5])
		}
	}
	return strings.Join(text, " ")
}

// openDatabase goes past the store, which would take minutes to write a million messages.
func (s *target) openDatabase(t *testing.T) *sql.DB {
	cfg, err := config.Load(filepath.Join(s.Dir, "parley.toml"))
	must(t, err)
	db, err := sql.Open("sqlite", "file:"+filepath.Join(cfg.Storage().Dir, store.SQLiteFile)+"?_pragma=synchronous(OFF)&_pragma=cache_size(-200000)&_pragma=busy_timeout(5000)")
	must(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	return db
}

// addMessages shares conversations of ten turns among the first users. A question has 10 words and an answer 60. None is indexed.
func addMessages(t *testing.T, db *sql.DB, messages, owners int) {
	random := rand.New(rand.NewPCG(1, 2))
	phrases := make([]string, size(40_000, 50))
	for i := range phrases {
		phrases[i] = someWords(random, 10+40*(i%2))
	}
	encoded, err := json.Marshal(phrases)
	must(t, err)
	_, err = db.Exec(`PRAGMA journal_mode = OFF; CREATE TEMPORARY TABLE phrases (n INTEGER PRIMARY KEY, text); INSERT INTO phrases SELECT key, value FROM json_each($1)`, string(encoded))
	must(t, err)
	_, err = db.Exec(fmt.Sprintf(`
		CREATE TEMPORARY TABLE n AS WITH RECURSIVE c (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i + 1 < %[1]d)
			SELECT i, printf('00000000-0000-7000-8000-%%012d', i / 20) AS conversation, printf('00000000-0000-7000-9000-%%012d', i) AS id FROM c;
		INSERT INTO conversations (id, key, tenant, owner_id, name, channel, title, agent_id, last_seq, created_at, updated_at)
			SELECT conversation, conversation, tenant, users.id, conversation, '', (SELECT text FROM phrases WHERE n = i %% %[3]d), 'assistant', 10, i, i
			FROM n CROSS JOIN users WHERE i %% 20 = 0 AND login = 'email:user' || (i / 20 %% %[2]d) || '@example.com';
		INSERT INTO turns (conversation_id, seq, id, sender, user_id, correlation_id, origin, agent_id, model, thinking, context_from, state, created_at, ended_at)
			SELECT conversation, 1 + i %% 20 / 2, id, '', '', id, 'null', 'assistant', '', '', 1, 'completed', i, i FROM n WHERE i %% 2 = 0;
		INSERT INTO messages (id, conversation_id, position, turn_id, status, created_at, detail, content)
			SELECT id, conversation, 2 + i %% 20, id, '', i, '{}', (SELECT text FROM phrases WHERE n = i %% %[3]d) ||
				CASE WHEN i %% 2 = 1 THEN ' ' || (SELECT text FROM phrases WHERE n = i / 7 * 2 %% %[3]d) ELSE '' END FROM n;
		PRAGMA journal_mode = WAL`, messages, owners, len(phrases)))
	must(t, err)
}

// unindexedTurns counts those of addMessages, which are older than any other.
func unindexedTurns(t *testing.T, db *sql.DB) (turns float64) {
	must(t, db.QueryRow(`SELECT TOTAL(last_seq - indexed_seq) FROM conversations
		WHERE guest <> '-' AND (indexed_seq < last_seq OR indexed_title <> title) AND id < '00000001'`).Scan(&turns))
	return turns
}

// The goal is under 50 ms at p95, with a million messages.
func TestSearchByWords(t *testing.T) {
	for name, owners := range map[string]int{"1000 owners": size(1000, 5), "one owner": 1} {
		t.Run(name, func(t *testing.T) {
			useRelease(t)
			s := newParley(t, plainModel(t))
			db := s.openDatabase(t)
			addMessages(t, db, size(1_000_000, 200), owners)
			began := time.Now()
			s.Start()
			for unindexedTurns(t, db) > 0 {
				before := unindexedTurns(t, db)
				harness.Eventually(t, "the index to advance", func() bool {
					time.Sleep(size(time.Second, 0)) // Counting often would slow the indexer.
					return unindexedTurns(t, db) < before
				})
			}
			fmt.Printf("%s: time to index, s: %.1f\n", t.Name(), time.Since(began).Seconds())
			compare(t, side{"Parley", func(t *testing.T) figures { return searchTimes(t, s, owners) }})
		})
	}
}

func searchTimes(t *testing.T, s *target, owners int) figures {
	random := rand.New(rand.NewPCG(3, 4))
	var times []float64
	for i := range size(40, 2) {
		question := "what did we say about the " + someWords(random, 4)
		began := time.Now()
		hits := harness.Decode[[]struct{}](s.API(s.tokens[i%owners]).Get("/api/conversations/search?mode=words&limit=20&q=" + url.QueryEscape(question)).OK())
		times = append(times, milliseconds(began))
		if len(hits) == 0 {
			t.Fatalf("nothing was found for %q", question)
		}
		// After a long report its asker has to wait three times as long, which a person never notices.
		time.Sleep(4 * time.Since(began))
	}
	return figures{"search p50, ms": quantile(times, 0.5), "search p95, ms": quantile(times, 0.95)}
}

// The indexer has a backlog throughout, which is when it costs most. The goal is a ratio of turns per second of at least 0.85.
func TestThroughputWhileIndexing(t *testing.T) {
	after := func(name, statements string) side {
		return side{name, func(t *testing.T) figures {
			s := newParley(t, plainModel(t))
			db := s.openDatabase(t)
			addMessages(t, db, size(120_000, 200), size(100, 5))
			_, err := db.Exec(statements)
			must(t, err)
			s.Start()
			clients := s.connect(t, size(200, 5))
			before := unindexedTurns(t, db)
			result := converse(t, s, clients, "c", size(2*turnsInConversation, 2))
			result["old turns left to index"] = unindexedTurns(t, db)
			result["old turns indexed meanwhile"] = before - result["old turns left to index"]
			return result
		}}
	}
	// No setting turns the indexer off, but without its table it fails at once.
	compare(t, after("indexing", `SELECT 1`), after("not indexing", `DROP INDEX conversations_unindexed; DROP TABLE search_parts`))
}
