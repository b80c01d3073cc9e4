package a2a

import (
	"context"
	"strings"
	"unicode"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
)

// working shows a status message of a task that goes on.
func (r *reply) working(ctx context.Context, message *sdk.Message) error {
	content := readMessage(message)
	if content.text != "" {
		r.progress = content.text
	}
	if err := r.think(content.thought + content.text); err != nil {
		return err
	}
	var files []file
	for _, f := range content.files {
		if f.isRaw || f.url != "" {
			files = append(files, f)
			continue
		}
		// Data in a status is progress, such as a percentage, and no result.
		if err := r.think(string(f.data)); err != nil {
			return err
		}
	}
	if err := r.showSteps(content.steps); err != nil {
		return err
	}
	return r.showFiles(ctx, files)
}

// think puts each thought on a line of its own, unless its spaces show that it is a piece of a sentence.
func (r *reply) think(thought string) error {
	if thought == "" {
		return nil
	}
	endsInWord := r.thought != "" && strings.TrimRightFunc(r.thought, unicode.IsSpace) == r.thought
	if endsInWord && strings.TrimLeftFunc(thought, unicode.IsSpace) == thought {
		thought = "\n" + thought
	}
	r.thought = thought
	return r.host.Thought(thought)
}

// say shows a message that is meant as an answer. It may be nil.
func (r *reply) say(ctx context.Context, message *sdk.Message) error {
	content := readMessage(message)
	if err := r.think(content.thought); err != nil {
		return err
	}
	if err := r.showSteps(content.steps); err != nil {
		return err
	}
	if !r.repeats(content.text) {
		if err := r.write("", content.text); err != nil {
			return err
		}
	}
	return r.showFiles(ctx, content.files)
}

// repeats reports whether a text is, but for white space, empty, the reply so far, or its last artifact.
func (r *reply) repeats(text string) bool {
	if sameButForSpace(text, "") || sameButForSpace(text, r.all.String()) {
		return true
	}
	last := r.shown[r.source]
	return last != nil && sameButForSpace(text, last.String())
}

// sameButForSpace stops at the first difference, so that many short messages do not each cost a pass over the reply.
func sameButForSpace(a, b string) bool {
	for word := range strings.FieldsSeq(a) {
		for _, letter := range word {
			var found bool
			if b, found = strings.CutPrefix(strings.TrimLeftFunc(b, unicode.IsSpace), string(letter)); !found {
				return false
			}
		}
	}
	return strings.TrimLeftFunc(b, unicode.IsSpace) == ""
}
