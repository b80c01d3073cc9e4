package openai

import "github.com/tidwall/gjson"

// chunk holds the members of one event that matter. Each object is read in one pass, as this runs for every token.
type chunk struct {
	choice         choice
	usage, failure gjson.Result
}

type choice struct {
	delta                 delta
	finishReason, failure gjson.Result
}

type delta struct {
	content, refusal                              gjson.Result
	reasoning, reasoningContent, reasoningDetails gjson.Result
	toolCalls                                     gjson.Result
	hasImages                                     bool
}

// parseChunk finds the choice's content under member: "delta", or "message" in an answer that was not streamed.
func parseChunk(object gjson.Result, member string) (c chunk) {
	for key, value := range object.ForEach {
		switch key.Str {
		case "choices":
			// Only one choice is asked for.
			c.choice = parseChoice(value.Get("0"), member)
		case "usage":
			c.usage = value
		case "error":
			c.failure = value
		}
	}
	return c
}

func parseChoice(object gjson.Result, member string) (c choice) {
	for key, value := range object.ForEach {
		switch key.Str {
		case member:
			c.delta = parseDelta(value)
		case "finish_reason":
			c.finishReason = value
		case "error":
			c.failure = value
		}
	}
	return c
}

func parseDelta(object gjson.Result) (d delta) {
	for key, value := range object.ForEach {
		switch key.Str {
		case "content":
			d.content = value
		case "refusal":
			d.refusal = value
		case "reasoning":
			d.reasoning = value
		case "reasoning_content":
			d.reasoningContent = value
		case "reasoning_details":
			d.reasoningDetails = value
		case "tool_calls":
			d.toolCalls = value
		case "images":
			d.hasImages = value.Get("#").Int() > 0
		}
	}
	return d
}
