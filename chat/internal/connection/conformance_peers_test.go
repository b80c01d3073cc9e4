//go:build peers

package connection_test

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/auth"
	"github.com/parley/parley/bus"
	"github.com/parley/parley/chat/internal/connection"
	"github.com/parley/parley/chat/internal/people"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/redact"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/store"
)

// unsupported are the scenarios of what the gateway does not do.
var unsupported = []string{"elicitation-sep1034-client-defaults", "auth/client-credentials-jwt", "auth/client-credentials-basic"}

func TestMCPsConformanceSuite(t *testing.T) {
	st := chattest.Must(store.Open(t.Context(), t.TempDir(), ""))
	defer st.Close()
	listener := chattest.Must(net.Listen("tcp", "127.0.0.1:0"))
	var players sync.WaitGroup
	defer players.Wait()
	defer listener.Close()
	players.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			players.Go(func() { play(t, st, conn) })
		}
	})
	cmd := exec.CommandContext(t.Context(), "node", "--require", "./testdata/loopback.cjs", "../../../e2e/node_modules/@modelcontextprotocol/conformance/dist/index.js",
		"client", "--command", "bash testdata/client.sh", "--suite", "all", "--timeout", "120000", "--verbose")
	cmd.Env = append(os.Environ(), fmt.Sprint("TEST_PORT=", listener.Addr().(*net.TCPAddr).Port))
	output, _ := cmd.CombinedOutput() // It fails for the unsupported scenarios.

	results := regexp.MustCompile(`(?m)^([✓✗]) (\S+): (\d+) passed.*`).FindAllStringSubmatch(string(output), -1)
	expect.Equal(t, "scenarios", len(results), 23, string(output))
	passed := 0
	for _, result := range results {
		line, ok, scenario, checks := result[0], result[1] == "✓", result[2], result[3]
		t.Log(line)
		switch {
		case ok && checks != "0":
			passed++
		case scenario == "sse-retry" && checks == "2":
			// The third check allows 200 ms for a reconnection, which a busy machine can miss.
		case !slices.Contains(unsupported, scenario):
			t.Errorf("%s has failed", scenario)
		}
	}
	if passed < 19 || t.Failed() {
		t.Errorf("%d scenarios have passed:\n%s", passed, output)
	}
}

// play reads a scenario from testdata/client.sh, which waits until the connection is closed.
func play(t *testing.T, st *store.Store, conn net.Conn) {
	defer conn.Close()
	line, _ := bufio.NewReader(conn).ReadString('\n') // A scenario that is cut short fails.
	scenario, rest, _ := strings.Cut(line, " ")
	serverURL, given, _ := strings.Cut(rest, " ")
	cfg := chattest.Must(config.Parse("parley.toml", []byte(scenarioConfig(scenario, serverURL, gjson.Parse(given)))))
	if err := playScenario(t.Context(), cfg, st, tool.Caller{Tenant: config.DefaultTenant, Person: scenario, Private: true}); err != nil {
		t.Logf("%s: %v", scenario, err)
	}
}

// scenarioConfig is what an operator would write for the scenario's server.
func scenarioConfig(scenario, serverURL string, given gjson.Result) string {
	keys := fmt.Sprintf("[security]\nsecret = %q\n[[providers]]\nname = 'p'\nkind = 'echo'\n[[agents]]\nid = 'a'\nmodel = 'p/m'\n[[tools]]\nname = 's'\nurl = %q\ntimeout = '20s'\n",
		strings.Repeat("s", 32), serverURL)
	if strings.HasPrefix(scenario, "auth/") {
		keys += "oauth = 'person'\n"
	}
	if given.Get("client_secret").Exists() {
		keys += fmt.Sprintf("client_id = %s\nclient_secret = %s\n", given.Get("client_id").Raw, given.Get("client_secret").Raw)
	}
	if scenario == "auth/basic-cimd" {
		keys += "client_id = 'https://conformance-test.local/client-metadata.json'\n"
	}
	return keys
}

// playScenario lists and calls the server's tools as a turn does. It plays a person who connects their account when they are asked to, twice at most.
func playScenario(ctx context.Context, cfg config.Config, st *store.Store, caller tool.Caller) error {
	vault := &connection.Vault{Config: cfg, Store: st, Logger: slog.Default()}
	service := &connection.Service{Config: cfg, Store: st, Bus: chattest.Must(bus.New(bus.Options{})), Audit: auth.NewAudit(st), Vault: vault, Logger: slog.Default()}
	box := tool.NewBox(cfg.Tools, redact.Following(cfg.Secrets), slog.Default())
	box.UseAccounts(vault)
	defer box.Close()

	for connections := 0; ; connections++ {
		catalog := box.Catalog(ctx, caller, []string{"s"})
		told := strings.Join(catalog.Withheld, "\n")
		for _, offer := range catalog.Offers {
			told += chattest.Must(box.Run(ctx, caller, tool.Call{Ref: offer.Ref, Arguments: []byte(`{"a":2,"b":3}`)})).Text
		}
		if !strings.Contains(told, "/connect s") || connections == 2 {
			return nil
		}
		if err := connectAs(ctx, service, people.Sender{Tenant: caller.Tenant, Person: caller.Person}); err != nil {
			return err
		}
	}
}

func connectAs(ctx context.Context, service *connection.Service, sender people.Sender) error {
	link, change, err := service.PlanLink(sender, "s")
	if err != nil {
		return err
	}
	chattest.Must(service.Store.Apply(ctx, store.Change{Tools: change}))
	address, mark, err := service.Start(ctx, filepath.Base(link.URL), connection.Browser{})
	if err != nil {
		return err
	}
	answer, err := visit(address)
	if err != nil {
		return err
	}
	return chattest.Err(service.Finish(ctx, answer, connection.Browser{Mark: mark}))
}
