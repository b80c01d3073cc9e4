package config_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/parley/parley/config"
)

func problemsOf(t *testing.T, err error) []config.Problem {
	t.Helper()
	configErr, ok := errors.AsType[*config.Error](err)
	if !ok {
		t.Fatalf("got %v, want a *config.Error", err)
	}
	for _, p := range configErr.Problems {
		if p.Problem == "" || p.Remedy == "" {
			t.Errorf("incomplete problem %#v", p)
		}
	}
	return configErr.Problems
}

func TestEachFaultIsOneProblem(t *testing.T) {
	const (
		provider = "providers = [{name = 'p', kind = 'echo'}]\n"
		agent    = "agents = [{id = 'a', model = 'p/m'}]\n"
		binding  = channelTOML + "[[channels.bindings]]\nagent = 'a'\n"
		token    = "service_token = 'sixteen-characters'\n"
	)
	for _, c := range []struct{ file, text, want string }{
		{"x.toml", agent, "providers: no provider"},
		{"x.toml", provider, "agents: no agent"},
		{"x.toml", provider + agent + "knowledge = [{name = 'k'}]", "knowledge[0].dir: is missing"},
		{"x.toml", provider + "agents = [{id = 'a', model = 'p/m', knowledge = ['k']}]", "agents[0].knowledge[0]: "},
		{"x.toml", provider + agent + "knowledge = [{name = 'k', dir = 'k'}]\naccess = [{name = 'r', effect = 'deny', actions = ['read'], knowledge = ['k']}]",
			"access[0].actions[0]: is not done to knowledge"},
		{"x.toml", provider + agent + "access = [{name = 'r', effect = 'deny', actions = ['consult'], conversations = ['a']}]", "access[0].actions[0]: is done to knowledge"},
		{"x.toml", "agents = [{id = 'a', kind = 'https', url = 'http://a'}]", "agents[0].kind: "},
		{"x.toml", "agents = [{id = 'a', kind = 'http'}]", "agents[0].url: is missing"},
		{"x.toml", "agents = [{id = 'a', kind = 'acp', command = 'opencode acp'}]", "agents[0].command: must be a list"},
		{"x.toml", "agents = [{id = 'a', kind = 'acp', command = ['a'], url = 'http://a'}]", `agents[0].url: has no effect on an agent of kind "acp"`},
		{"x.toml", "agents = [{id = 'a', kind = 'a2a', url = 'http://a', system = 'Be brief.'}]", "agents[0].system: has no effect"},
		{"x.toml", "agents = [{id = 'a', kind = 'agui', url = 'http://a', secret = 'whsec_YQ=='}]", "agents[0].secret: has no effect"},
		{"x.toml", "agents = [{id = 'a', kind = 'http', url = 'http://a', secret = 'not base64'}]", "agents[0].secret: is not whsec_"},
		{"x.toml", "agents = [{id = 'a', kind = 'http', url = 'http://a'}]\ntools = [{name = 'a', command = ['a']}]", "agents[0].id: is also the name"},
		{"x.toml", "agents = [{id = 'a', kind = 'http', url = 'http://a'}]\ntranscription.model = 'p/whisper'", "providers: no provider"},
		{"x.toml", provider + "agents = [{id = 'a', model = 'p/m', timeout = '1m'}]", "agents[0].timeout: has no effect"},
		{"x.toml", provider + "agents = [{id = 'a', model = 'p/m', temperature = '0,7'}]", "agents[0].temperature: must be a number"},
		{"x.toml", provider + "agents = [{id = 'a', model = 'p/m', temperature = nan}]", "agents[0].temperature: must be a number"},
		{"x.toml", provider + "agents = [{id = 'a', model = 'p/m', extra_body = {max_tokens = 5}}]", "agents[0].extra_body.max_tokens: is set by"},
		{"x.toml", provider + "agents = [{id = 'a', model = 'p/m', system = 'a', system_file = 'b'}]", "agents[0].system_file: is given beside"},
		{"x.toml", provider + "agents = [{id = 'a', model = 'p/m', system_file = 'none.md'}]", "agents[0].system_file: "},
		{"x.toml", agent + "providers = [{name = 'p', kind = 'openai', headers = {host = 'a'}}]", "providers[0].headers.host: is a header"},
		{"x.toml", baseTOML + "server.listen = '127.0.0.1:0'", "server.listen: the port must be"},
		{"x.toml", baseTOML + "server.listen = 8080", "server.listen: is not of the form"},
		{"x.toml", baseTOML + "server.lisen = ':80'", `server.lisen: unknown key; did you mean "listen"?`},
		{"x.toml", baseTOML + "server = 5", "server: must be a table"},
		{"x.toml", baseTOML + "server.ping_interval = 25", "server.ping_interval: is not a duration"},
		{"x.toml", baseTOML + "server.ping_timeout = '-1s'", "server.ping_timeout: is shorter"},
		{"x.toml", baseTOML + "server.allowed_origins = ['*']", "server.allowed_origins[0]: holds a wildcard"},
		{"x.toml", baseTOML + "server.allowed_origins = ['https://a/b']", "server.allowed_origins[0]: holds more"},
		{"x.toml", baseTOML + "server.trusted_proxies = ['proxy']", "server.trusted_proxies[0]: is not an IP"},
		{"x.toml", baseTOML + "server.public_url = 'localhost:80'", "server.public_url: is not a URL"},
		{"x.toml", baseTOML + "security.secret = 'short'", "security.secret: is shorter than 32"},
		{"x.toml", baseTOML + "security.secret = '${PARLEY_TEST_UNSET}'", "security.secret: the environment does not set PARLEY_TEST_UNSET"},
		{"x.toml", baseTOML + "security.secret = '${A:-b}'", "security.secret: holds a ${"},
		{"x.toml", baseTOML + "security.allow_sign_up = 'maybe'", "security.allow_sign_up: is neither"},
		{"x.toml", baseTOML + "security.messages_per_minute = -1", "security.messages_per_minute: must be a whole number"},
		{"x.toml", baseTOML + "security.better_auth_admit.all = true", "security.better_auth_url: is required"},
		{"x.toml", baseTOML + "storage = {postgres_url = 'postgres://db', redis_url = 'redis://r'}", "security.secret: is required"},
		{"x.toml", baseTOML + "storage.postgres_url = 'postgres://db'\nsecurity.secret = '" + strings.Repeat("s", 32) + "'", "storage.redis_url: is required"},
		{"x.toml", baseTOML + "limits.reply_bytes = '1,5 MB'", "limits.reply_bytes: must be a size"},
		{"x.toml", baseTOML + "limits.message_bytes = '8 MiB'", "limits.message_bytes: is larger than payload_bytes"},
		{"x.toml", baseTOML + "tools = [{name = 't'}]", "tools[0].command: is missing"},
		{"x.toml", baseTOML + "tools = [{name = 't', command = ['a'], include = []}]", "tools[0].include: is empty"},
		{"x.toml", baseTOML + "tools = [{name = 't', command = ['a'], oauth = 'person'}]", "tools[0].oauth: has no effect"},
		{"x.toml", baseTOML + "tools = [{name = 't', url = 'https://t', oauth = 'yes'}]", "tools[0].oauth: "},
		{"x.toml", baseTOML + "tools = [{name = 't', url = 'http://t', oauth = 'person'}]", "tools[0].oauth: would send tokens unencrypted"},
		{"x.toml", baseTOML + "tools = [{name = 't', url = 'https://t', oauth = 'shared', headers = {authorization = 'a'}}]", "tools[0].oauth: is given beside"},
		{"x.toml", baseTOML + "tools = [{name = 't', url = 'https://t', client_id = 'a'}]", "tools[0].client_id: has no effect without oauth"},
		{"x.toml", baseTOML + "tools = [{name = 't', url = 'https://t', oauth = 'person', client_secret = 'a'}]", "tools[0].client_id: is missing"},
		{"x.toml", baseTOML + "tools = [{name = 't', url = 'https://t', oauth = 'person', scopes = ['a b']}]", "tools[0].scopes[0]: holds a space"},
		{"x.toml", baseTOML + "tools = [{name = 't', command = 'a b'}]", "tools[0].command: must be a list"},
		{"x.toml", baseTOML + "tools = [{name = 't', command = ['a'], url = 'http://t'}]", "tools[0].url: is given beside"},
		{"x.toml", baseTOML + "tools = [{name = 't', url = 'http://t', env = {A = 'b'}}]", "tools[0].env: has no effect"},
		{"x.toml", baseTOML + "tools = [{name = 't', command = ['a'], approval = 'none', second_person = true}]", "tools[0].second_person: needs an admin"},
		{"x.toml", baseTOML + "transcription.model = 'p/whisper'", "transcription.model: names a provider that cannot"},
		{"x.toml", baseTOML + "prices = [{model = 'p/m', input = '$1,50', output = 2}]", "prices[0].input: is not an amount"},
		{"x.toml", baseTOML + "budgets = [{per = 'user'}]", "budgets[0]: sets no cap"},
		{"x.toml", baseTOML + "budgets = [{per = 'user', daily_cost = 5}]", "budgets[0]: caps cost, but there is no price for p/m"},
		{"x.toml", baseTOML + "budgets = [{per = 'agent', name = 'b', daily_tokens = 5}]", `budgets[0].name: "b" is not among the agents`},
		{"x.toml", baseTOML + "plugins = [{name = 'slack', command = ['a']}]", "plugins[0].name: is the name of a built-in"},
		{"x.toml", agent + "[providers]\nname = 'p'", "providers: must be a list, not a table; head each entry with [[double"},
		{"x.toml", agent + "providers = [{name = 'p', kind = 'ollama'}]", `providers[0].kind: "ollama" is not a choice`},
		{"x.toml", agent + "providers = [{name = 'p', kind = 'echo'}, {name = 'p', kind = 'echo'}]", "providers[1].name: repeats providers[0].name"},
		{"x.toml", provider + "agents = [{id = 'a:b', model = 'p/m'}]", "agents[0].id: is not a valid name"},
		{"x.toml", provider + "agents = [{id = 'a', model = 'm'}]", "agents[0].model: does not name both"},
		{"x.toml", provider + "agents = [{id = 'a', model = 'p/m', fallbacks = ['q/m']}]", `agents[0].fallbacks[0]: "q" is not among the providers`},
		{"x.toml", provider + "agents = [{id = 'a', model = 'p/m', tools = ['t']}]", `agents[0].tools[0]: "t" is not among the tools`},
		{"x.toml", provider + "agents = [{id = 'a', model = 'p/m', max_output_tokens = 32000}]", "agents[0].max_output_tokens: leaves no room"},
		{"x.toml", baseTOML + "channels = [{name = 'c', plugin = 'discrod'}]", `channels[0].plugin: "discrod" is not among the plugins; did you mean "discord"?`},
		{"x.toml", channelTOML + "external = true", "channels[0].service_token: is required"},
		{"x.toml", channelTOML + "service_token = 'short'", "channels[0].service_token: is shorter than 16"},
		{"x.toml", channelTOML + token + "[[channels]]\nname = 'd'\nplugin = 'irc'\n" + token, "channels[1].service_token: repeats channels[0].service_token"},
		{"x.toml", channelTOML + "service_user = 'ada'", "channels[0].service_user: is not an email"},
		{"x.toml", channelTOML + "settings.a.b = ['${PARLEY_TEST_UNSET}']", "channels[0].settings.a.b[0]: the environment does not set"},
		{"x.toml", channelTOML + "allow.users = [1.1e18]", "channels[0].allow.users[0]: 1.1e18 is not an exact ID"},
		{"x.toml", channelTOML + "allow.users = ['1.1E+18']", "channels[0].allow.users[0]: 1.1E+18 is not an exact ID"},
		{"x.toml", channelTOML + "bindings = [{channel = 1}]", "channels[0].bindings[0].agent: is missing"},
		{"x.toml", channelTOML + "bindings = [{channel = 1, agent = 'b'}]", `channels[0].bindings[0].agent: "b" is not among the agents`},
		{"x.toml", binding, "channels[0].bindings[0].channel: is missing"},
		{"x.toml", binding + "channel = 1\ndirect = true", "channels[0].bindings[0].channel: is given beside"},
		{"x.toml", binding + "channel = 1\ndefault_role = 'Admin'", "channels[0].bindings[0].default_role: cannot be admin"},
		{"x.toml", binding + "channel = 1\n[[channels.bindings]]\nagent = 'a'\nchannel = '1'", "channels[0].bindings[1].channel: repeats"},
		{"x.toml", binding + "direct = true\n[[channels.bindings]]\nagent = 'a'\ndirect = true", "channels[0].bindings[1].direct: repeats"},
		{"x.toml", binding + "channel = 1\nprincipals = [{id = 1, role = 'admin'}, {id = '1', role = 'viewer'}]", "channels[0].bindings[0].principals[1].id: repeats"},
		{"x.toml", binding + "channel = 1\nprincipals = [{id = 1}]", "channels[0].bindings[0].principals[0].role: is missing"},
		{"x.toml", baseTOML + "a = 1\na = 2", "line 4: syntax error"},
		{"x.toml", baseTOML + "# Gr\xfc\xdfe", "line 3: the text is not UTF-8"},
		{"x.toml", "a = " + strings.Repeat("[", 40) + strings.Repeat("]", 40), "nesting is deeper"},
		{"x.toml", "a = " + strings.Repeat("[", 500_000), "line 1: syntax error"},
		{"x.toml", strings.Repeat("a.", 2000) + "a = 1", "nesting is deeper"},
		{"x.toml", strings.Repeat("#", 1<<20+1), "it is larger than the limit"},
		{"x.json", "{}", "its extension names no known format"},
		{"x.yaml", channelYAML + "  allow:\n    users:\n    # - 1", "channels[0].allow.users: has no value"},
		{"x.yaml", channelYAML + "  allow: {users: [0x1F]}", "channels[0].allow.users[0]: 0x1F is not an exact ID"},
		{"x.yaml", channelYAML + "  allow: {users: [12.50]}", "channels[0].allow.users[0]: 12.50 is not an exact ID"},
		{"x.yaml", channelYAML + "  bindings:\n  - agent: a\n    channel: #general", "channels[0].bindings[0].channel: is missing; give the chat's ID in quotes"},
		{"x.yaml", channelYAML + "  bindings:\n  - channel: !room:example.com\n", "line 7: YAML reads a value that starts with !"},
		{"x.yaml", channelYAML + "  allow: {users: [“3001”]}", `channels[0].allow.users[0]: holds the pasted character "\u201c"`},
		{"x.toml", "a =\u00a01", `line 1: syntax error: unexpected character at start of value; the line holds the pasted character "\u00a0"`},
		{"x.toml", agent + "providers = [{name = 'my model', kind = 'echo'}]", "providers[0].name: is not a valid name"},
		{"x.yaml", baseYAML + "agents: []", "line 3: syntax error"},
		{"x.yaml", baseYAML + "---\nlog: {}", "line 4: a second document"},
		{"x.yaml", "- a", "line 1: the file is not a mapping"},
		{"x.yaml", "a: &a [*a]", "line 1: nesting is deeper"},
		{"x.yaml", "a: " + strings.Repeat("[", 5000), "line 1: nesting is deeper"},
		{"x.yaml", strings.Repeat("- ", 5000), "line 1: nesting is deeper"},
		{"x.yaml", aliasBomb(), "line 1: the file expands beyond"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := config.Parse(c.file, []byte(c.text))
			if problems := problemsOf(t, err); len(problems) != 1 || !strings.HasPrefix(problems[0].String(), c.want) {
				t.Error(err)
			}
		})
	}
}

func aliasBomb() string {
	text := "{a0: &a0 [x, x]"
	for i := 1; i < 10; i++ {
		text += fmt.Sprintf(", a%d: &a%[1]d [%sx]", i, strings.Repeat(fmt.Sprintf("*a%d , ", i-1), 9))
	}
	return text + "}"
}

func TestAllProblemsComeAtOnce(t *testing.T) {
	_, err := config.Parse("x.yaml", []byte(`
server: {listen: ":0", colour: red}
providers: [{name: p, kind: echo, retries: [1], api_key: "${PARLEY_TEST_UNSET}"}]
agents: [{id: a, model: q/m}]`))
	var keys []string
	for _, p := range problemsOf(t, err) {
		keys = append(keys, p.Key)
	}
	equal(t, "keys", keys, []string{"server.listen", "providers[0].api_key", "providers[0].retries", "agents[0].model", "server.colour"})
}

func TestProblemsHoldNoSecret(t *testing.T) {
	for _, c := range []struct{ file, text string }{
		{"x.toml", "api_key = Zsecret"},
		{"x.toml", `api_key = "Zsecret`},
		{"x.toml", `api_key = "a" Zsecret`},
		{"x.toml", "api_key = 12Zsecret"},
		{"x.toml", "security.secret = 'Zsecret'"},
		{"x.toml", "storage.redis_url = 'redis://:Zsecret/#@host'"},
		{"x.toml", "storage.redis_url = 'Zsecret'"},
		{"x.yaml", `api_key: "Zsecret`},
		{"x.yaml", "api_key: Zsecret: a\nb: c"},
		{"x.yaml", "api_key: *Zsecret"},
		{"x.yaml", "api_key: !Zsecret"},
		{"x.yaml", `security: {"secret:Zsecret": 1}`},
	} {
		_, err := config.Parse(c.file, []byte(c.text))
		if problemsOf(t, err); strings.Contains(err.Error(), "Z") {
			t.Errorf("%s gave: %v", c.text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(channelTOML+"settings = {a = [1, -2.5, 1979-05-27]}", false)
	f.Add(channelYAML+"  settings: &s {a: [1, !!str x], <<: {b: c}}\n  allow: *s", true)
	f.Fuzz(func(t *testing.T, text string, yaml bool) {
		c, err := config.Parse(map[bool]string{false: "x.toml", true: "x.yaml"}[yaml], []byte(text))
		if err != nil {
			problemsOf(t, err)
		} else if len(c.Agents()) == 0 {
			t.Error("a configuration with no agent was accepted")
		}
	})
}
