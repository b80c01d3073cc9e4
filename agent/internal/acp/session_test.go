package acp

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/outside/outsidetest"
	"github.com/parley/parley/internal/testing/expect"
)

var (
	past   = []outside.Message{{Role: outside.RoleUser, Text: "first"}, {Role: outside.RoleAssistant, Text: "second"}}
	missed = past[1:]
)

func recap(messages []outside.Message) string { return outside.Recap(messages) + "\n\n" }

// restarted is a turn whose session "s" is in no process.
func restarted(text string) outside.Turn {
	turn := turnOf("c", text)
	turn.State = state{Session: "s", Mark: "m", DefaultModel: "small"}.encode()
	return turn
}

func TestALiveSessionIsSentOnlyWhatItLacks(t *testing.T) {
	r := newRig(t)
	turn := turnOf("c", "hi")
	turn.Context = "It is Monday."
	first := r.start(turn, &outsidetest.Host{Past: past})
	a := r.opened()
	a.expectPrompt("[Note from the gateway]\nIt is Monday.\n[End of note from the gateway]\n\n", recap(past), "hi")
	a.finish()
	first.expectEvents("dispatch")

	turn = first.next("more")
	turn.Context = "It is Monday."
	r.start(turn, &outsidetest.Host{Past: past, Missed: missed})
	a.expectPrompt(recap(missed), "more")
}

func TestASessionIsRestoredWithoutShowingItsHistory(t *testing.T) {
	r := newRig(t)
	turn := r.start(restarted("hi"), &outsidetest.Host{Past: past})
	a := r.initialized(`{"loadSession":true,"sessionCapabilities":{"resume":{}}}`)
	a.expect("session/resume")
	a.refuse(`{"code":-32601,"message":"Method not found"}`)
	params := a.expect("session/load")
	expect.Equal(t, "the params", params.Get("[sessionId,cwd,mcpServers]").Value(), any([]any{"s", r.client.options.Dir, []any{}}))
	for range 2000 {
		a.say("old")
	}
	a.answer(`{}`)
	a.expectPrompt("hi")
	a.finish()
	turn.expectEvents("dispatch")
}

func TestALostSessionGetsTheHistoryAndThePersonIsTold(t *testing.T) {
	for name, lose := range map[string]func(*rig) *agent{
		"the agent cannot load": func(r *rig) *agent { return r.initialized(`{}`) },
		"it does not find the session": func(r *rig) *agent {
			a := r.initialized(`{"loadSession":true}`)
			a.expect("session/load")
			a.refuse(`{"code":-32002,"message":"Resource not found"}`)
			return a
		},
		"the session crashes it": func(r *rig) *agent {
			a := r.initialized(`{"loadSession":true}`)
			a.expect("session/load")
			a.crash()
			return r.initialized(`{"loadSession":true}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			turn := r.start(restarted("hi"), &outsidetest.Host{Past: past})
			a := lose(r)
			a.expect("session/new")
			a.answer(`{"sessionId":"s2"}`)
			a.expectPrompt(recap(past), "hi")
			a.finish()
			turn.expectEvents("notice "+outside.SessionLost, "dispatch")
			expect.Equal(t, "the stored session", parseState(turn.next("").State).Session, "s2")
		})
	}
}

func TestASessionIsNotGivenUpForALapsedSignIn(t *testing.T) {
	r := newRig(t)
	turn := r.start(restarted("hi"), nil)
	a := r.initialized(`{"loadSession":true}`)
	a.expect("session/load")
	a.refuse(`{"code":-32000,"message":"Log in"}`)
	turn.expectFault(outside.Refused, "requires authentication")
	a.expectExit()
}

func TestAProcessThatMissedATurnIsNotUsed(t *testing.T) {
	r := newRig(t)
	_, old := r.idle("c")
	r.start(restarted("hi"), nil)
	old.expectExit()
	r.initialized(`{"loadSession":true}`).expect("session/load")
}

func TestANewSessionEndsTheOldProcess(t *testing.T) {
	r := newRig(t)
	_, old := r.idle("c")
	turn := turnOf("c", "afresh")
	turn.SessionID = "c-2"
	r.start(turn, nil)
	old.expectExit()
	r.opened().expectPrompt("afresh")
}

func TestACommandIsSentAsTypedAndTheHistoryFollowsLater(t *testing.T) {
	r := newRig(t)
	r.client.timing.commands = patience
	turn := restarted("/review main")
	turn.Message.Text = "[Message from Ada]\n/review main"
	first := r.start(turn, &outsidetest.Host{Past: past})
	a := r.opened()
	a.sync()
	a.update("available_commands_update", `"availableCommands":[{"name":"review","description":"Reviews","input":{"hint":"a branch"}}]`)
	a.expectPrompt("/review main")
	a.finish()
	first.expectEvents("dispatch")
	_, offers, _ := first.Stored()
	expect.Equal(t, "the commands", offers.Commands, []outside.Command{{Name: "review", Description: "Reviews", Hint: "a branch"}})

	a.update("available_commands_update", `"availableCommands":[{"name":"init"}]`)
	a.sync()
	second := r.start(first.next("/review again"), &outsidetest.Host{Past: past})
	a.expectPrompt(recap(past), "/review again")
	a.finish()
	second.expectEvents("notice "+outside.SessionLost, "dispatch")
	_, offers, _ = second.Stored()
	expect.Equal(t, "the commands", offers.Commands, []outside.Command{{Name: "init"}})
}

func TestAModelIsChosenAndThenTheDefaultAgain(t *testing.T) {
	for method, test := range map[string]struct{ offer, field string }{
		"session/set_config_option": {`"configOptions":[{"id":"fast","type":"boolean","currentValue":true},
			{"id":"llm","category":"model","currentValue":"small","options":[{"group":"g","options":[{"value":"small"},{"value":"large"}]}]}]`, "value"},
		"session/set_model": {`"models":{"currentModelId":"small","availableModels":[{"modelId":"small"},{"modelId":"large"}]}`, "modelId"},
	} {
		t.Run(method, func(t *testing.T) {
			r := newRig(t)
			last := r.start(turnOf("c", "hi"), nil)
			a := r.initialized(`{}`)
			a.expect("session/new")
			a.answer(`{"sessionId":"s",` + strings.ReplaceAll(test.offer, "\n", "") + `}`)
			a.expectPrompt("hi")
			a.finish()
			last.expectEvents("dispatch")
			_, offers, _ := last.Stored()
			expect.Equal(t, "the models", offers.Models, []string{"small", "large"})

			for _, step := range []struct{ chosen, set string }{{"large", "large"}, {"large", ""}, {"", "small"}, {"retired", ""}} {
				turn := last.next("hi")
				turn.Model = step.chosen
				last = r.start(turn, nil)
				if step.set != "" {
					expect.Equal(t, "the model", a.expect(method).Get(test.field).Str, step.set)
					a.answer(`{}`)
				}
				a.expectPrompt("hi")
				a.finish()
				expect.NoError(t, last.wait())
			}
			expect.Contains(t, last.Events()[0], `does not offer the model "retired"`)
		})
	}
}

func TestFilesGoInlineOnlyWhereTheAgentTakesThem(t *testing.T) {
	file := func(name, mimeType string, size int64, text string) outside.File {
		return outside.File{
			Name: name, MimeType: mimeType, Size: size, URL: "http://gateway.test/" + name,
			Open: func(context.Context) (io.Reader, error) { return strings.NewReader("png"), nil },
			Text: func(context.Context, int) (string, error) { return text, nil },
		}
	}
	files := []outside.File{
		file("a.png", "image/png", 3, ""), file("b.pdf", "application/pdf", 3, "words"), file("huge.png", "image/png", maxImageBytes+1, ""),
		file("c.zip", "application/zip", 3, ""), {Name: "d.png", MimeType: "image/png", URL: "http://elsewhere.test/d"},
	}
	const links = `["http://gateway.test/huge.png"],["http://gateway.test/c.zip"],["http://elsewhere.test/d"]]`
	for capabilities, want := range map[string]string{
		`{"image":true,"embeddedContext":true}`: `[["cG5n"],["words"],` + links,
		`{}`:                                    `[["http://gateway.test/a.png"],["http://gateway.test/b.pdf"],` + links,
	} {
		t.Run(capabilities, func(t *testing.T) {
			r := newRig(t)
			turn := turnOf("c", "")
			turn.Message.Files = files
			r.start(turn, nil)
			a := r.initialized(`{"promptCapabilities":` + capabilities + `}`)
			a.expect("session/new")
			a.answer(`{"sessionId":"s"}`)
			expect.Equal(t, "the blocks", a.expect("session/prompt").Get("prompt.#.[data,resource.text,uri]").Raw, want)
		})
	}
}
