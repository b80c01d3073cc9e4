//go:build peers && linux

package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// turnsInConversation is how long a conversation gets here. A prompt holds the history, so this sets what a turn costs.
const turnsInConversation = 25

// medianTime is in milliseconds.
func medianTime(t *testing.T, do func(i int) error) float64 {
	times := make([]float64, size(1000, 5))
	for i := range times {
		began := time.Now()
		must(t, do(i))
		times[i] = milliseconds(began)
	}
	return quantile(times, 0.5)
}

// flushTime rewrites as many pages as a commit does, in the data folder.
func flushTime(t *testing.T, dir string) float64 {
	file, err := os.Create(filepath.Join(dir, "flush"))
	must(t, err)
	defer file.Close()
	pages := make([]byte, 32<<10)
	return medianTime(t, func(int) error {
		if _, err := file.WriteAt(pages, 0); err != nil {
			return err
		}
		return file.Sync()
	})
}

// modelTime is what the model itself takes for a request.
func modelTime(t *testing.T, s *target, body string) float64 {
	return medianTime(t, func(int) error { return post(s.model.url, body) })
}

// post returns once it has read the whole answer.
func post(url, body string) error {
	response, err := http.Post(url, "text/plain", strings.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func TestOneTurn(t *testing.T) {
	compare(t, side{"Parley", func(t *testing.T) figures {
		s := startParley(t)
		c := s.connect(t, 1)[0]
		whole := medianTime(t, func(i int) error { return c.turn(fmt.Sprint("c", i/turnsInConversation)) })
		model := modelTime(t, s, prompt(1))
		flushes := 2 * flushTime(t, s.Dir)
		return figures{"time added, ms": whole - model, "its two disk flushes, ms": flushes, "time added beyond them, ms": whole - model - flushes}
	}})
}

// converse has each client take turns in new conversations of its own.
func converse(t *testing.T, s *target, clients []*client, name string, turns int) figures {
	cpu, began := s.cpu(t), time.Now()
	inParallel(t, len(clients), -1, func(i int) (err error) {
		for turn := 0; turn < turns && err == nil; turn++ {
			err = clients[i].turn(fmt.Sprint(name, i, "-", turn/turnsInConversation))
		}
		return err
	})
	total := float64(len(clients) * turns)
	return figures{"turns per second": total / time.Since(began).Seconds(), "CPU per turn, µs": (s.cpu(t) - cpu) / total}
}

func TestThroughput(t *testing.T) {
	compare(t, side{"Parley", func(t *testing.T) figures {
		s := startParley(t)
		s.profile(t, 6)
		return converse(t, s, s.connect(t, size(200, 5)), "c", size(2*turnsInConversation, 2))
	}})
}

// tenfold compares the cost of a turn after prepare has set up ten times as much of something.
func tenfold(t *testing.T, prepare func(t *testing.T, s *target, factor int) (talkers []*client)) {
	at := func(factor int) side {
		return side{fmt.Sprint(factor, "x"), func(t *testing.T) figures {
			s := startParley(t)
			return converse(t, s, prepare(t, s, factor), "c", size(turnsInConversation, 1))
		}}
	}
	compare(t, at(size(10, 2)), at(1))
}

func TestTenfoldConnections(t *testing.T) {
	tenfold(t, func(t *testing.T, s *target, factor int) []*client {
		for _, c := range s.connect(t, factor*size(1000, 2)) {
			c.idle()
		}
		return s.connect(t, size(200, 2))
	})
}

func TestTenfoldConversations(t *testing.T) {
	tenfold(t, func(t *testing.T, s *target, factor int) []*client { return s.connect(t, factor*size(200, 2)) })
}

func TestTenfoldMessages(t *testing.T) {
	tenfold(t, func(t *testing.T, s *target, factor int) []*client {
		clients := s.connect(t, size(200, 2))
		converse(t, s, clients, "earlier", factor*size(turnsInConversation, 1))
		return clients
	})
}
