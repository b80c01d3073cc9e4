package fakemodel

import (
	"fmt"
	"strings"
)

// responses implements the Responses API.
type responses struct {
	// openAI words the failures.
	openAI
	// encrypts says that the request asked for reasoning that it can hand back.
	encrypts bool
	done     []object
	// open is the type of the item that is being written, if any, and content is its text so far.
	open, content string
}

func (d *responses) start() string {
	return event("response.created", object{"response": object{"id": "resp_fake", "status": "in_progress", "output": []object{}}})
}

func (d *responses) itemID(prefix string) string { return fmt.Sprintf("%s_%d", prefix, len(d.done)) }

func (d *responses) write(kind, deltaEvent, piece string) (events string) {
	if d.open != kind {
		events = d.closeItem() + event("response.output_item.added", object{"output_index": len(d.done), "item": object{"type": kind}})
		d.open = kind
	}
	d.content += piece
	return events + event(deltaEvent, object{"output_index": len(d.done), "delta": piece})
}

func (d *responses) closeItem() string {
	item := object{"type": d.open}
	switch d.open {
	case "":
		return ""
	case "reasoning":
		item["id"] = d.itemID("rs")
		item["summary"] = []object{{"type": "summary_text", "text": d.content}}
		if d.encrypts {
			item["encrypted_content"] = sign(d.model + d.content)
		}
	default:
		item["id"] = d.itemID("msg")
		item["role"] = "assistant"
		item["content"] = []object{{"type": "output_text", "text": d.content, "annotations": []object{}}}
	}
	return d.finishItem(item)
}

func (d *responses) finishItem(item object) string {
	d.open = ""
	d.content = ""
	d.done = append(d.done, item)
	return event("response.output_item.done", object{"output_index": len(d.done) - 1, "item": item})
}

func (d *responses) text(piece string) string {
	return d.write("message", "response.output_text.delta", piece)
}

func (d *responses) thinking(piece string) string {
	return d.write("reasoning", "response.reasoning_summary_text.delta", piece)
}

func (d *responses) toolCall(id, name string, fragments []string) (events string) {
	for _, fragment := range fragments {
		events += d.write("function_call", "response.function_call_arguments.delta", fragment)
	}
	return events + d.finishItem(object{
		"type": "function_call", "id": d.itemID("fc"), "call_id": id, "name": name, "arguments": strings.Join(fragments, ""),
	})
}

func (d *responses) finish(reason Reason, usage *tokens) string {
	events := d.closeItem()
	response := object{"id": "resp_fake", "status": "completed", "output": d.done, "error": nil}
	if reason != Done {
		response["status"] = "incomplete"
		response["incomplete_details"] = object{"reason": [...]string{Length: "max_output_tokens", Refusal: "content_filter"}[reason]}
	}
	if usage != nil {
		response["usage"] = object{"input_tokens": usage.input, "output_tokens": usage.output}
	}
	return events + event(fmt.Sprint("response.", response["status"]), object{"response": response})
}

func (d *responses) lateFailure(body object) string {
	return event("response.failed", object{"response": object{"status": "failed", "error": body["error"]}})
}
