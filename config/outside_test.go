package config_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/config"
	"github.com/parley/parley/wire"
)

const outsideTOML = `
prices = [{ model = "http/shop", input = 1, output = 2 }, { model = "acp/coder", input = 0, output = 0 }]
budgets = [{ per = "user", daily_cost = 5 }]
access = [{ name = "no", effect = "deny", actions = ["call"], tools = ["coder/execute"] }]

[[agents]]
id = "shop"
kind = "http"
url = "https://shop.example/hook?key=the-key-in-the-address"
secret = "whsec_dGhlLXNpZ25pbmctc2VjcmV0"
headers = { Authorization = "Bearer the-token-in-a-header" }

[[agents]]
id = "coder"
kind = "acp"
command = ["opencode", "acp"]
env = { API_KEY = "the-key-in-a-variable" }
`

func TestOutsideAgentsNeedNoProvider(t *testing.T) {
	c := mustParse(t, "x.toml", outsideTOML)
	shop, coder := c.Agents()[0], c.Agents()[1]
	equal(t, "what is booked", []string{shop.Model.String(), coder.Model.String()}, []string{"http/shop", "acp/coder"})
	equal(t, "the defaults", []any{coder.Outside.Approval.By, coder.Outside.Timeout, coder.Outside.Idempotent, coder.Outside.MaxProcesses},
		[]any{wire.ApproverAdmin, 30 * time.Minute, false, 4})
}

func TestAnOutsideAgentsSecretsAreMaskedAndInNoSummary(t *testing.T) {
	c := mustParse(t, "x.toml", outsideTOML)
	summary, _ := json.Marshal(config.Summarise(c))
	for _, secret := range []string{"the-key-in-the-address", "dGhlLXNpZ25pbmctc2VjcmV0", "the-token-in-a-header", "the-key-in-a-variable"} {
		equal(t, secret+" is masked, and in the summary", []bool{slices.Contains(c.Secrets(), secret), strings.Contains(string(summary), secret)}, []bool{true, false})
	}
}
