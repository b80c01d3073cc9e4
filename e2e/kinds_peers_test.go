//go:build peers

package e2e_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/faketelegram"
	"github.com/parley/parley/internal/testing/harness"
)

// conformance is what every kind of agent must do alike. A2A has no way to ask for permission, or to report usage.
var conformance = []func(*kindWorld){
	streamsAndRemembers, keepsConversationsApart, takesAndSendsFiles, stops, isSteered, asksForApproval, keepsToAccessRules,
	failsAlone, keepsSecrets, answersOverREST, answersASchedule, talksOnTelegram,
}

func TestEveryKindOfAgentConforms(t *testing.T) {
	t.Parallel()
	for _, kind := range agentKinds {
		t.Run(kind, func(t *testing.T) {
			w := newKindWorld(t, kind, `access = [{ name = "no", effect = "deny", actions = ["call"], users = ["bob@example.com"] }]`)
			for _, check := range conformance {
				check(w)
			}
		})
	}
}

func streamsAndRemembers(w *kindWorld) {
	first := w.client.Ask("c", "my name is Ada")
	equal(w.t, "the reply and the thinking", []string{first.Text, strings.TrimSpace(first.Thinking)}, []string{"re: my name is Ada", "let me see"})
	if w.kind != "a2a" {
		equal(w.t, "tokens", first.End.Usage.Tokens.Total, 18)
	}
	w.client.Send("c", "hold on")
	equal(w.t, "the text before the reply is whole", w.client.Next("agent:text").Text, "first ")
	close(w.gate("hold on"))
	equal(w.t, "the rest", w.client.Turn("c").Text, "second")
	// An A2A agent keeps its context itself.
	if w.kind != "a2a" {
		contains(w.t, w.await(&w.heard, "hold on"), "my name is Ada", "re: my name is Ada")
	}
}

func keepsConversationsApart(w *kindWorld) {
	w.client.Ask("other", "elsewhere")
	w.client.Accepted("command:execute", object{"conversationId": "c", "command": "new"})
	w.client.Ask("c", "afresh")
	had := w.await(&w.heard, "elsewhere") + w.await(&w.heard, "afresh")
	equal(w.t, "the agent had the earlier messages", strings.Contains(had, "my name is"), false)
}

func takesAndSendsFiles(w *kindWorld) {
	api := w.API(w.token)
	upload := harness.Decode[struct{ ID string }](api.With("Content-Type", "text/plain").Post("/api/attachments?name=a.txt", "soup"))
	w.client.Accepted("message", object{"conversationId": "files", "content": "read", "attachments": []object{{"id": upload.ID}}})
	equal(w.t, "the reply about a file", w.client.Turn("files").Text, "it says soup")

	w.client.Send("files", "export")
	file := nextReplyFile(w.t, w.client.Events)
	equal(w.t, "the turn", w.client.Turn("files").End.Status, "completed")
	equal(w.t, "the reply's file", []string{file.Name, string(api.Get("/api/attachments/" + file.ID).OK().Body)}, []string{"report.csv", "a,b"})
}

func stops(w *kindWorld) {
	w.client.Send("stop", "hold it")
	w.client.Next("agent:text")
	w.client.Accepted("abort", object{"conversationId": "stop"})
	equal(w.t, "the stopped turn", w.client.Turn("stop").End.Status, "aborted")
	w.await(&w.done, "cancelled hold it")
	equal(w.t, "the next reply", w.client.Ask("stop", "and now").Text, "re: and now")
}

func isSteered(w *kindWorld) {
	w.client.Accepted("message", object{"conversationId": "steer", "agentId": "steered", "content": "hold that"})
	w.client.Next("agent:text")
	w.client.Send("steer", "no, this")
	equal(w.t, "the steered turn", w.client.Turn("steer").End.Status, "aborted")
	equal(w.t, "the next reply", w.client.Turn("steer").Text, "re: no, this")
	w.await(&w.done, "cancelled hold that")
}

func asksForApproval(w *kindWorld) {
	if w.kind == "a2a" {
		return
	}
	for verb, want := range map[string]string{"approve": "It ran.", "deny": "It was not allowed."} {
		w.client.Send("tools", "run to "+verb)
		request := parse[struct{ ApprovalID, ToolName, Arguments string }](w.t, string(w.client.Next("agent:approval").Raw))
		equal(w.t, "the tool", request.ToolName, "execute")
		contains(w.t, request.Arguments, "run to "+verb)
		equal(w.t, "runs before the decision", len(w.matching(&w.done, "run to "+verb)), 0)
		w.API(w.token).Post("/api/approvals/"+request.ApprovalID+"/"+verb, nil).OK()
		equal(w.t, "the reply", w.client.Turn("tools").Text, want)
		w.API(w.token).Post("/api/approvals/"+request.ApprovalID+"/approve", nil).Refused(409, "conflict")
	}
	equal(w.t, "runs", []int{len(w.matching(&w.done, "run to approve")), len(w.matching(&w.done, "run to deny"))}, []int{1, 0})
}

func keepsToAccessRules(w *kindWorld) {
	if w.kind != "a2a" {
		equal(w.t, "the reply to someone who may call no tool", w.Connect(w.AddUser(bob)).Ask("c", "run for Bob").Text, "It was not allowed.")
		equal(w.t, "runs", len(w.matching(&w.done, "run for Bob")), 0)
	}
}

func failsAlone(w *kindWorld) {
	w.client.Send("hung", "ponder for ever")
	w.await(&w.heard, "ponder for ever")
	equal(w.t, "the failed turn", w.client.Ask("fail", "fail").End.Status, "failed")
	// A model is asked again in a plainer form.
	if w.kind != "model" {
		equal(w.t, "times that it was sent", len(w.matching(&w.heard, "fail")), 1)
		contains(w.t, string(w.API(w.token).Post("/api/chat", object{"content": "fail over REST"}).Body), "agent_error", "out of order")
	}
	equal(w.t, "the next reply", w.client.Ask("fail", "once more").Text, "re: once more")
	close(w.gate("ponder for ever"))
	equal(w.t, "the other conversation's reply", w.client.Turn("hung").Text, "done")
}

func keepsSecrets(w *kindWorld) {
	ack := w.client.Send("leak", "leak my private words")
	equal(w.t, "the reply", w.client.Turn("leak").Text, "it is [redacted]")
	trace := string(w.API(w.admin).Get("/api/admin/trace?id=" + ack.MessageID).OK().Body)
	contains(w.t, trace, "to its first token")
	for _, hidden := range []string{faketelegram.Token, "private words"} {
		equal(w.t, hidden+" is in the log or the trace", strings.Contains(w.Logs()+trace, hidden), false)
	}
}

func answersOverREST(w *kindWorld) {
	api := w.API(w.token)
	equal(w.t, "the reply over SSE", api.Stream(http.MethodPost, "/api/chat", object{"conversationId": "rest", "content": "over SSE"}).Turn("rest").Text, "re: over SSE")
	messages := []object{{"role": "user", "content": "a given question"}, {"role": "assistant", "content": "a given answer"}, {"role": "user", "content": "over v1"}}
	contains(w.t, string(api.Post("/v1/chat/completions", object{"model": "assistant", "messages": messages}).OK().Body), `"re: over v1"`)
	contains(w.t, w.await(&w.heard, "over v1"), "a given question", "a given answer")
}

func answersASchedule(w *kindWorld) {
	admin := w.API(w.admin)
	job := harness.Decode[struct{ ID string }](admin.Post(schedules, object{"name": "n", "schedule": "@yearly", "prompt": "sum up", "conversationId": "daily"}))
	admin.Post(schedules+"/"+job.ID+"/run", nil).OK()
	awaitHistory(w.t, admin, "daily", "user: sum up", "assistant: re: sum up")
}

func talksOnTelegram(w *kindWorld) {
	w.tell("hello")
	w.awaitInChat("re: hello")
	w.tg.Say(faketelegram.Message{Chat: telegramAda, From: telegramAda, Text: "read", File: &faketelegram.File{Kind: "document", Name: "b.txt", MimeType: "text/plain", Data: []byte("bread")}})
	w.awaitInChat("it says bread")
	w.tell("export")
	harness.Eventually(w.t, "the file in the chat", func() bool { return len(w.tg.Uploads(telegramAda)) == 1 })
	equal(w.t, "its content", string(w.tg.Uploads(telegramAda)[0].Data), "a,b")
	if w.kind == "a2a" {
		return
	}
	w.tell("run from a chat")
	harness.Eventually(w.t, "the buttons", func() bool { return slices.Contains(w.tg.Buttons(telegramAda), "Approve") })
	w.tg.Press(telegramAda, telegramAda, "Approve")
	w.awaitInChat("It ran.")
	w.awaitInChat("Approved by")
	equal(w.t, "runs", len(w.matching(&w.done, "run from a chat")), 1)
}
