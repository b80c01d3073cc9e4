package config

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/parley/parley/internal/origin"
	"github.com/parley/parley/wire"
)

// Tool is a [[tools]] entry: an MCP server with either a Command or a URL.
type Tool struct {
	Name    string
	Command []string
	// Dir is where Command runs: the configuration file's folder.
	Dir     string
	Env     map[string]string
	URL     string
	Headers map[string]string

	// Identify tells the server who makes each call.
	Identify bool
	// OAuth is empty for a server that takes no account.
	OAuth OAuth
	// ClientID and ClientSecret are those of a client that was made by hand. Without an ID, the gateway registers one.
	ClientID, ClientSecret string
	// Scopes, unless it is nil, replaces the scopes that the server asks for.
	Scopes []string

	// Include and Exclude narrow the server's tools: see Offers.
	Include, Exclude []string

	Approval Approval
	// Overrides replace Approval for single tools, by the server's own names for them.
	Overrides   map[string]Approval
	Timeout     time.Duration
	ResultBytes int
	SendFiles   SendFiles
}

// SendFiles says which of the files in a tool's results go to the person, with the reply.
type SendFiles string

// SendMarked is for those that the tool marks as meant for the user.
const (
	SendMarked SendFiles = "marked"
	SendAll    SendFiles = "all"
	SendNone   SendFiles = "none"
)

// OAuth says whose account serves a call to a tool server.
type OAuth string

// With OAuthPerson each person connects an account of their own. With OAuthShared an admin connects one for their tenant.
const (
	OAuthPerson OAuth = "person"
	OAuthShared OAuth = "shared"
)

// Offers reports whether agents get a tool: it matches Include, or that is empty, and does not match Exclude.
func (t Tool) Offers(name string) bool {
	matches := func(pattern string) bool { return matchesTool(pattern, name) }
	return (len(t.Include) == 0 || slices.ContainsFunc(t.Include, matches)) && !slices.ContainsFunc(t.Exclude, matches)
}

// UnmatchedIncludes lists the patterns of Include that match none of the names.
func (t Tool) UnmatchedIncludes(names []string) []string {
	return slices.DeleteFunc(slices.Clone(t.Include), func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return matchesTool(pattern, name) })
	})
}

// matchesTool matches a whole name against a pattern, in which * stands for any text. It runs for each tool at each step, so it compiles nothing.
func matchesTool(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == name
	}
	rest, found := strings.CutPrefix(name, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if found {
			_, rest, found = strings.Cut(rest, part)
		}
	}
	return found && strings.HasSuffix(rest, parts[len(parts)-1])
}

// Approval says who must agree to a tool call.
type Approval struct {
	By           wire.Approver
	SecondPerson bool
}

func readTools(section value) []Tool { return named(section, "name", readTool) }

func readTool(t *table, name string) Tool {
	command := t.get("command")
	url := t.get("url")
	env := t.get("env")
	headers := t.get("headers")
	switch {
	case command.present() && url.present():
		url.fail("is given beside command", "keep one of the two")
	case !url.present():
		command.required("give the MCP server's command, or its url")
	}
	if env.present() && url.present() {
		env.fail("has no effect on a server with a url", "use headers")
	}
	if headers.present() && command.present() {
		headers.fail("has no effect on a server with a command", "use env")
	}
	tool := Tool{
		Name:        name,
		Command:     command.command(),
		Dir:         t.reader.dir,
		Env:         readPairs(env, validVariable),
		URL:         url.httpURL(),
		Headers:     readPairs(headers, validHeader),
		Identify:    t.get("identify").boolean(),
		Include:     readInclude(t.get("include")),
		Exclude:     each(t.get("exclude"), readToolPattern),
		Approval:    readApproval(t, Approval{By: wire.ApproverAdmin}),
		Overrides:   map[string]Approval{},
		Timeout:     t.get("timeout").duration(time.Minute, time.Millisecond),
		ResultBytes: t.get("result_bytes").size(256 << 10),
		SendFiles:   oneOf(t.get("send_files"), SendMarked, SendMarked, SendAll, SendNone),
	}
	readOAuth(t, &tool)
	listed := seen{}
	for _, v := range t.get("overrides").list() {
		override := v.table()
		field := override.get("tool").required("give the server's name for the tool")
		name, _ := field.token("a name")
		listed.add(field, name, "list each tool once")
		tool.Overrides[name] = readApproval(override, tool.Approval)
	}
	return tool
}

func readOAuth(t *table, tool *Tool) {
	mode := t.get("oauth")
	clientID := t.get("client_id")
	clientSecret := t.get("client_secret")
	scopes := t.get("scopes")
	tool.ClientID, _ = clientID.token("text")
	tool.ClientSecret = clientSecret.secret(1)
	tool.Scopes = each(scopes, readScope)
	if !mode.present() {
		for _, v := range []value{clientID, clientSecret, scopes} {
			if v.present() {
				v.fail("has no effect without oauth", `set oauth = "person" or "shared"`)
			}
		}
		return
	}
	tool.OAuth = oneOf(mode, "", OAuthPerson, OAuthShared)
	if clientSecret.present() {
		clientID.required("give the ID of the client whose secret that is")
	}
	address, err := url.Parse(tool.URL)
	switch {
	case len(tool.Command) > 0:
		mode.fail("has no effect on a server with a command", "give it its credential in env")
	case err == nil && tool.URL != "" && !origin.IsSafe(address):
		mode.fail("would send tokens unencrypted", "use a url that starts with https://")
	case slices.ContainsFunc(slices.Collect(maps.Keys(tool.Headers)), func(name string) bool { return strings.EqualFold(name, "Authorization") }):
		mode.fail("is given beside the header Authorization", "keep one of the two")
	}
}

func readScope(v value) string {
	scope, _ := v.token("a scope")
	if strings.ContainsFunc(scope, unicode.IsSpace) {
		v.fail("holds a space", "list each scope by itself")
	}
	return scope
}

func readInclude(v value) []string {
	patterns := each(v, readToolPattern)
	if v.present() && len(patterns) == 0 {
		v.fail("is empty, which would offer no tool", "list the tools to offer, or remove the key to offer all")
	}
	return patterns
}

func readToolPattern(v value) string {
	pattern, _ := v.required("give a tool's name, in which * stands for any text").token("a tool's name")
	return pattern
}

func readApproval(t *table, inherited Approval) Approval {
	approval := Approval{By: oneOf(t.get("approval"), inherited.By, wire.ApproverAdmin, wire.ApproverRequester, wire.ApproverNone)}
	second := t.get("second_person")
	if !second.present() {
		approval.SecondPerson = inherited.SecondPerson && approval.By == wire.ApproverAdmin
		return approval
	}
	approval.SecondPerson = second.boolean()
	if approval.SecondPerson && approval.By != wire.ApproverAdmin {
		second.fail("needs an admin to be the second person", `set approval = "admin"`)
	}
	return approval
}

var (
	variableName = regexp.MustCompile(`^[^=\x00\s]+$`)
	authScheme   = regexp.MustCompile(`(?i)^(bearer|basic|token|key|api-?key) +`)
	// credentialName matches what secretKey does not, among headers and variables.
	credentialName = regexp.MustCompile(`(?i)authorization|(^|[-_])auth$|cookie|credential|(^|_)(pass|pwd|pat)$`)
)

func validVariable(name, text string) bool {
	return variableName.MatchString(name) && !strings.Contains(text, "\x00")
}

func validHeader(name, text string) bool {
	return httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(text)
}

// readPairs reads a table of texts under any names, and notes the secrets among them.
func readPairs(v value, valid func(name, text string) bool) map[string]string {
	t := v.table()
	pairs := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(t.fields)) {
		field := t.get(name)
		text, _ := field.token("text")
		if !valid(name, text) {
			field.fail("holds a character that is not allowed here", "remove spaces from the name, and line breaks from the value")
		}
		if secretKey.MatchString(name) || credentialName.MatchString(name) {
			v.reader.keepSecret(text)
			v.reader.keepSecret(authScheme.ReplaceAllString(text, ""))
		}
		v.reader.keepURLSecrets(text)
		pairs[name] = text
	}
	return pairs
}
