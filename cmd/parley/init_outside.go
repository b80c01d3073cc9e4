package main

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/parley/parley/config"
)

const (
	signingSecretVariable = "AGENT_SIGNING_SECRET"
	runsCommands          = "A coding agent runs commands on this machine, with all the rights of the user who runs the gateway."
)

var outsideKindNames = []string{string(config.AgentHTTP), string(config.AgentAGUI), string(config.AgentA2A), string(config.AgentACP)}

// outsidePlan is the answers about an outside agent. An ACP agent has a command and a dir, and the others a url.
type outsidePlan struct {
	kind     config.AgentKind
	url, dir string
	command  []string
}

func (q *questionnaire) planOutside(p *starterPlan, kind config.AgentKind) {
	p.outside = &outsidePlan{kind: kind}
	what := "an agent of kind " + string(kind)
	q.refuse(what, "base-url", "model")
	if kind == config.AgentACP {
		q.refuse(what, "url", "api-key-env")
		line := q.ask("command", "The command that starts it, such as opencode acp", "", commandLine)
		p.outside.command, _ = splitCommand(line) // commandLine has checked it.
		p.outside.dir = q.ask("dir", "The folder that it works in", "workspace", nil)
		return
	}
	q.refuse(what, "command", "dir")
	question := "The URL to which each message is posted"
	if kind == config.AgentA2A {
		question = "The URL below which its agent card is found"
	}
	p.outside.url = q.ask("url", question, "", notEmpty)
	p.keyVariable = q.ask("api-key-env", "Name of the environment variable with its bearer token, if it needs one", "", variableName)
}

func commandLine(answer string) error {
	if answer == "" {
		return notEmpty(answer)
	}
	_, err := splitCommand(answer)
	return err
}

// splitCommand knows only double quotes, so that a Windows path keeps its backslashes.
func splitCommand(line string) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma = ' '
	reader.TrimLeadingSpace = true
	words, err := reader.Read()
	if err != nil || slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "'") }) {
		return nil, errors.New("must be a program and its arguments, with double quotes around a whole word that has spaces")
	}
	for i, word := range words {
		words[i] = anchorFile(word, i == 0)
	}
	return words, nil
}

// anchorFile gives a word that names a file its whole path, since the agent starts in another folder, and with no shell.
// A bare word, such as a subcommand or a program on the PATH, stays as it is.
func anchorFile(word string, isProgram bool) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(word, "~/") {
		return filepath.Join(home, word[1:])
	}
	if filepath.Base(word) == word && (isProgram || filepath.Ext(word) == "") {
		return word
	}
	if info, err := os.Stat(word); err != nil || info.IsDir() {
		return word
	}
	if whole, err := filepath.Abs(word); err == nil {
		return whole
	}
	return word
}

// toml is the agent's entry. keyVariable may be empty.
func (o *outsidePlan) toml(keyVariable string) string {
	lines := []string{fmt.Sprintf("# docs/agents/%s.md tells what this kind of agent is sent.", o.kind)}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if o.kind == config.AgentACP {
		add("# %s", runsCommands)
	}
	add("[[agents]]\nid = \"assistant\"\nkind = %q", o.kind)
	if o.kind == config.AgentACP {
		var quoted []string
		for _, word := range o.command {
			quoted = append(quoted, strconv.Quote(word))
		}
		add("command = [%s]", strings.Join(quoted, ", "))
		add("dir = %q   # where it works; keep this file and the data folder out of it", o.dir)
		add(`# env = { ANTHROPIC_API_KEY = "${ANTHROPIC_API_KEY}" }   # it gets only these, and a few variables such as PATH and HOME`)
	} else {
		add("url = %q", o.url)
	}
	if keyVariable != "" {
		add(`headers = { Authorization = "Bearer ${%s}" }`, keyVariable)
	}
	if o.kind == config.AgentHTTP {
		add(`secret = "${%s}"   # signs each request, as a Standard Webhook`, signingSecretVariable)
	}
	add(`approval = "admin"   # who answers its requests for permission`)
	return strings.Join(lines, "\n")
}

func newSigningSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// makeWorkingFolder makes an ACP agent's dir, and does nothing for another kind.
func makeWorkingFolder(cfg config.Config) error {
	entry := cfg.Agents()[0]
	if entry.Kind() != config.AgentACP {
		return nil
	}
	if held := gatewayFilesIn(cfg, entry.Outside.Dir); held != "" {
		return fmt.Errorf("the agent's folder %s would hold %s: give it a folder of its own with --dir", entry.Outside.Dir, held)
	}
	return os.MkdirAll(entry.Outside.Dir, 0o700)
}

// outsideAdvice is what init has to say about an outside agent. It is empty if there is nothing.
func outsideAdvice(entry config.Agent) string {
	if entry.Kind() == config.AgentACP {
		return fmt.Sprintf("%s\nThis one starts in %s.\n", runsCommands, entry.Outside.Dir)
	}
	if entry.Kind() == config.AgentHTTP {
		return fmt.Sprintf("Keep %s, which is in no file. Give it to your agent too, so that it can check who sends a request.\n", signingSecretVariable)
	}
	return ""
}
