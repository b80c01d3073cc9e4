package e2e_test

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/parley/parley/internal/testing/harness"
)

type approval struct {
	ID, Requester, ToolName, Arguments string
	MayApprove                         bool
}

func pending(api harness.API) []approval {
	return harness.Decode[[]approval](api.Get("/api/approvals"))
}

// More kills than would fail a running turn: a waiting one has no owner to lose.
func TestAnApprovalSurvivesKillsAndRunsItsCallOnce(t *testing.T) {
	w := newToolWorld(t)
	client, admin := w.Connect(w.token), w.API(w.admin)
	client.Send("c", "call deploy v2")
	asked := nextTool(t, client, "agent:approval")
	equal(t, "the request", []string{asked.ToolName, asked.Arguments, asked.Approver}, []string{"deploy", `{"text":"v2"}`, "admin"})
	id := asked.ApprovalID
	client.Refused("command:execute", object{"conversationId": "c", "command": "approve", "args": id}, "forbidden")
	client.Send("c", "queued")
	for range 3 {
		w.Kill()
		w.Start()
	}
	equal(t, "the member's list", pending(w.api), []approval{{id, ada, "deploy", `{"text":"v2"}`, false}})
	equal(t, "the admin's list", pending(admin), []approval{{id, ada, "deploy", `{"text":"v2"}`, true}})
	equal(t, "tool runs and model calls while it waits", []int{len(w.toolRuns()), len(w.model.Requests())}, []int{0, 1})
	resumed, late := w.watch("c", asked.Cursor), w.watch("c", "")
	equal(t, "the request, to a late watcher", nextTool(t, late, "agent:approval").ApprovalID, id)

	decide(admin, id, "approve").OK()
	decide(admin, id, "approve").Refused(409, "conflict")
	completed(t, resumed.RestOfTurn("c"), "\n\ngot: noted v2")
	completed(t, late.Turn("c"), "Looking.\n\ngot: noted v2")
	completed(t, resumed.Turn("c"), "re: queued")
	equal(t, "tool runs", w.toolRuns(), []string{"deploy v2"})
	equal(t, "the list afterwards", pending(admin), []approval{})
}

func TestTakeoverDispatchesAnApprovedCall(t *testing.T) {
	w := newToolWorld(t)
	client := w.Connect(w.token)
	id := request(t, client, "c", "call deploy v2")
	// A draining gateway stores the decision, but takes up no turn.
	client.Send("other", "hold on")
	w.model.Await(2)
	w.Signal(syscall.SIGTERM)
	harness.Eventually(t, "messages to be refused", func() bool { return client.Call("message", object{"content": ""}).Code == "unavailable" })
	decide(w.API(w.admin), id, "approve").OK()
	equal(t, "the call at the kill", toolCalls(w.api, "c", 0), []storedCall{{"deploy", "ready", ""}})
	w.Kill()
	w.Start()
	awaitHistory(t, w.api, "c", "user: call deploy v2", "assistant: Looking.\n\ngot: noted v2")
	equal(t, "tool runs", w.toolRuns(), []string{"deploy v2"})
}

func TestWhoMayDecide(t *testing.T) {
	w := newToolWorld(t)
	client, admin := w.Connect(w.token), w.API(w.admin)
	stranger, foreign := w.API(w.AddUser(bob)), w.API(w.AddUser("eve@example.com", "--role", "admin", "--tenant", "other"))

	id := request(t, client, "c", "call mail a")
	decide(admin, id, "approve").Refused(403, "forbidden")
	decide(stranger, id, "deny").Refused(403, "forbidden")
	decide(foreign, id, "deny").Refused(404, "not_found")
	decide(w.API(w.Token(ada, "--scope", "read")), id, "approve").Refused(403, "forbidden")
	equal(t, "what others list", len(pending(stranger))+len(pending(foreign)), 0)
	client.Accepted("command:execute", object{"conversationId": "c", "command": "approve", "args": id})
	completed(t, client.Turn("c"), "Looking.\n\ngot: noted a")

	// Each call has an approval of its own.
	first, second := request(t, client, "c", "call deploy b, deploy c"), nextTool(t, client, "agent:approval").ApprovalID
	decide(w.api, first, "deny").OK()
	decide(admin, first, "approve").Refused(409, "conflict")
	decide(admin, second, "approve").OK()
	contains(t, client.Turn("c").Text, "denied", "noted c")

	id = request(t, client, "c", "call deploy d")
	client.Accepted("abort", object{"conversationId": "c"})
	equal(t, "a stopped wait", client.Turn("c").End.Status, "aborted")
	decide(admin, id, "approve").Refused(409, "conflict")

	own := w.Connect(w.admin)
	id = request(t, own, "c", "call wipe e")
	contains(t, decide(admin, id, "approve").Refused(403, "forbidden"), "second person")
	w.Run("user", "set-role", bob, "admin").Succeed()
	decide(stranger, id, "approve").OK()
	completed(t, own.Turn("c"), "Looking.\n\ngot: noted e")
	equal(t, "tool runs", w.toolRuns(), []string{"deploy c", "mail a", "wipe e"})
}

func TestAToolApprovalExpires(t *testing.T) {
	w := newToolWorld(t, `security.approval_ttl = "1s"`)
	client := w.Connect(w.token)
	id := request(t, client, "c", "call deploy v2")
	contains(t, client.Turn("c").Text, "Nobody approved")
	decide(w.API(w.admin), id, "approve").Refused(409, "conflict")
	equal(t, "tool runs", w.toolRuns(), nil)
}

func TestApprovalsAndUsageOnAChannel(t *testing.T) {
	w := newToolWorld(t, `
[[channels]]
name = "discord"
plugin = "discord"
external = true
service_token = "`+serviceToken+`"
bindings = [{ workspace = 1001, channel = 2001, agent = "worker", principals = [
  { id = 3001, role = "operator" },
  { id = 3002, role = "operator", user = "`+root+`" },
  { id = 3004, role = "admin", user = "`+ada+`" },
] }]`)
	const route, asker, gatewayAdmin, chatAdmin = "worker:discord:2001", "3001", "3002", "3004"
	bot := w.connectBot()
	tell := func(sender, text string) string {
		bot.Accepted("message", envelope{"conversationId": route, "userId": sender, "content": text}.signed(t))
		return bot.Turn(route).Text
	}
	approveIn := regexp.MustCompile(`/approve \w+`).FindString

	shown := tell(asker, "call deploy ```@everyone")
	contains(t, shown, "`deploy`", `{"text":"\u0060\u0060\u0060@everyone"}`)
	contains(t, tell(chatAdmin, approveIn(shown)), "only a gateway admin")
	contains(t, tell(gatewayAdmin, approveIn(shown))+bot.Turn(route).Text, "Approved", "got: noted")

	shown = tell(asker, "call mail b")
	contains(t, tell(asker, strings.Replace(approveIn(shown), "approve", "deny", 1))+bot.Turn(route).Text, "Denied", "was not made")
	equal(t, "tool runs", w.toolRuns(), []string{"deploy ```@everyone"})

	contains(t, tell(asker, "/usage"), "Today: 72 tokens")
	equal(t, "the channel's usage", usage(w.API(w.admin), "/api/admin/usage?by=user,channel")[0].who(), "discord:3001 discord 72")
}

func TestTheTerminalShowsAndAnswersApprovals(t *testing.T) {
	w := newToolWorld(t)
	chat := w.RunWithInput("call mail a\n/approve\ncall mail b\n/deny\n/usage\n", "chat", "--url", w.URL, "--token", w.token)
	contains(t, chat.Succeed(), "got: noted a", "got: Error: This call was denied", "Today: 72 tokens")
	contains(t, chat.Stderr(), `mail on office wants to run with {"text":"a"}`, "[calling mail]", "[mail did not succeed]")
	equal(t, "tool runs", w.toolRuns(), []string{"mail a"})
}
