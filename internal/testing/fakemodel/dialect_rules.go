package fakemodel

import (
	"net/http"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
)

func without(path, message string) rule {
	return func(_ *Request, body gjson.Result) *Refused {
		if body.Get(path).Exists() {
			return badRequest("%s", message)
		}
		return nil
	}
}

func textOnly(status int, message string) rule {
	return func(req *Request, _ gjson.Result) *Refused {
		if slices.ContainsFunc(req.Messages, func(m Message) bool { return len(m.Images) > 0 }) {
			return &Refused{status, message}
		}
		return nil
	}
}

func atMost128Tools(req *Request, _ gjson.Result) *Refused {
	if len(req.Tools) > 128 {
		return badRequest("Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length %d instead.", len(req.Tools))
	}
	return nil
}

func toolsOnlyWithoutEffort(req *Request, body gjson.Result) *Refused {
	if len(req.Tools) > 0 && body.Get("reasoning_effort").Str != "none" {
		return badRequest("Function tools with reasoning_effort are not supported for %s in /v1/chat/completions. "+
			"To use function tools, use /v1/responses or set reasoning_effort to 'none'.", req.Model)
	}
	return nil
}

func noMinimalEffort(_ *Request, body gjson.Result) *Refused {
	if body.Get("reasoning_effort").Str == "minimal" || body.Get("reasoning.effort").Str == "minimal" {
		return badRequest("Unsupported value: 'reasoning_effort' does not support 'minimal' with this model. " +
			"Supported values are: 'none', 'low', 'medium', 'high', 'xhigh'.")
	}
	return nil
}

func callsOf(req *Request) (calls []ToolCall) {
	for _, m := range req.Messages {
		calls = append(calls, m.ToolCalls...)
	}
	return calls
}

func idsOf40(req *Request, _ gjson.Result) *Refused {
	for _, call := range callsOf(req) {
		if len(call.ID) > 40 {
			return badRequest("Invalid 'messages[1].tool_calls[0].id': string too long. Expected a string with maximum length 40.")
		}
	}
	return nil
}

var mistralID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

func idsOf9(req *Request, _ gjson.Result) *Refused {
	for _, call := range callsOf(req) {
		if !mistralID.MatchString(call.ID) {
			return badRequest("Tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9.", call.ID)
		}
	}
	return nil
}

func noUserAfterTool(req *Request, _ gjson.Result) *Refused {
	for i, m := range req.Messages[1:] {
		if m.Role == "user" && req.Messages[i].Role == "tool" {
			return badRequest("Unexpected role 'user' after role 'tool'")
		}
	}
	return nil
}

func noEmptyReplies(req *Request, _ gjson.Result) *Refused {
	if slices.ContainsFunc(req.Messages, func(m Message) bool { return m.Role == "assistant" && m.Text == "" && m.ToolCalls == nil }) {
		return badRequest("Assistant message must have either content or tool_calls, but not none.")
	}
	return nil
}

func strictlyAlternating(req *Request, _ gjson.Result) *Refused {
	for i, m := range req.Messages {
		if (m.Role == "user") != (i%2 == 0) || m.Role == "tool" {
			return badRequest("Conversation roles must alternate user/assistant/user/assistant/...")
		}
	}
	return nil
}

// turnsOf parts the messages at each one of the user's that follows no tool result.
func turnsOf(body gjson.Result) (turns [][]gjson.Result) {
	previous := ""
	for _, m := range body.Get("messages").Array() {
		role := m.Get("role").Str
		if role == "user" && previous != "tool" && m.Get("content.0.type").Str != "tool_result" || turns == nil {
			turns = append(turns, nil)
		}
		turns[len(turns)-1] = append(turns[len(turns)-1], m)
		previous = role
	}
	return turns
}

func hasCalls(m gjson.Result) bool { return m.Get("tool_calls").Exists() }

func reasoningHandedBack(_ *Request, body gjson.Result) *Refused {
	lacksIt := func(m gjson.Result) bool {
		return m.Get("role").Str == "assistant" && !m.Get("reasoning_content").Exists()
	}
	for _, turn := range turnsOf(body) {
		if slices.ContainsFunc(turn, hasCalls) && slices.ContainsFunc(turn, lacksIt) {
			return badRequest("The `reasoning_content` in the thinking mode must be passed back to the API.")
		}
	}
	return nil
}

// signedCalls checks only the turn under way, as Gemini does.
func signedCalls(req *Request, body gjson.Result) *Refused {
	turns := turnsOf(body)
	for _, m := range turns[len(turns)-1] {
		call := m.Get("tool_calls.0")
		signature := call.Get("extra_content.google.thought_signature").Str
		if call.Exists() && signature != sign(req.Model) && signature != "skip_thought_signature_validator" {
			return badRequest("Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly.")
		}
	}
	return nil
}

func detailsUnchanged(_ *Request, body gjson.Result) *Refused {
	for _, detail := range body.Get("messages.#.reasoning_details|@flatten").Array() {
		if detail.Get("signature").Str != sign(detail.Get("text").Str) {
			return badRequest("Provider returned error: Invalid `signature` in `thinking` block")
		}
	}
	return nil
}

// budgetRules are those of a model that takes budget_tokens.
func budgetRules(_ *Request, body gjson.Result) *Refused {
	if body.Get("thinking.type").Str == "adaptive" {
		return badRequest("adaptive thinking is not supported on this model")
	}
	if body.Get("thinking.type").Str != "enabled" {
		return nil
	}
	if body.Get("temperature").Exists() {
		return badRequest("`temperature` may only be set to 1 when thinking is enabled.")
	}
	turns := turnsOf(body)
	if turn := turns[len(turns)-1]; len(turn) > 1 && turn[1].Get("content.0.type").Str != "thinking" {
		return &Refused{http.StatusBadRequest, "Expected `thinking` or `redacted_thinking`, but found `tool_use`."}
	}
	return nil
}
