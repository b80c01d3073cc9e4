package agent

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/expect"
)

type closeCounter struct {
	outside.Client
	closed int
}

func (c *closeCounter) Close() { c.closed++ }

func TestAReloadEndsAClientOnceItsTurnsHaveEnded(t *testing.T) {
	const entry = "[[agents]]\nid = 'coder'\nkind = 'acp'\ncommand = ['a']\n"
	for name, c := range map[string]struct {
		reloaded string
		closed   int
	}{
		"removed":         {strings.Replace(entry, "coder", "other", 1), 1},
		"another command": {strings.Replace(entry, "'a'", "'b'", 1), 1},
		"another timeout": {entry + "timeout = '1m'", 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			parse := func(text string) config.Config {
				cfg, err := config.Parse("parley.toml", []byte(text))
				expect.NoError(t, err)
				return cfg
			}
			cfg, client := config.NewCurrent(parse(entry)), &closeCounter{}
			r := NewRunnerWith(cfg, slog.Default(), Overrides{Clients: map[string]outside.Client{"coder": client}})
			defer r.Close()
			_, endTurn := r.outside.use(cfg.Agents()[0])
			_, err := cfg.Replace(parse(c.reloaded))
			expect.NoError(t, err)
			r.Reloaded()
			synctest.Wait()
			expect.Equal(t, "closed during its turn", client.closed, 0, name)
			endTurn()
			synctest.Wait()
			expect.Equal(t, "closed after it", client.closed, c.closed, name)
		})
	}
}
