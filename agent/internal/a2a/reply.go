package a2a

import (
	"context"
	"maps"
	"strings"
	"unicode"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/internal/outside"
)

// reply shows what an agent sends. The same thing may come as an event, in any number of copies of the task, and in
// the last message; it is shown once.
type reply struct {
	host outside.Host
	// fetch returns a file at the agent's own origin.
	fetch func(ctx context.Context, address string) (data []byte, mimeType string, ok bool)
	// heldLimit bounds the files that are held back.
	heldLimit int

	// earlier has what earlier turns showed of each artifact's text, and shown what this one has. Both are by textKey.
	earlier map[string]prefix
	shown   map[string]*strings.Builder
	// seen has the digests of the files and tool steps that have been shown.
	seen map[string]bool
	// all is the text of the reply so far, and source the key of its last piece.
	all    strings.Builder
	source string
	// progress is the last status message that was shown as a thought, and thought the last piece of any.
	progress, thought string

	held      heldFiles
	fileCount int
}

func (r *run) newReply() *reply {
	reply := &reply{
		host:      r.host,
		fetch:     r.fetch,
		heldLimit: r.client.options.EventBytes(),
		shown:     map[string]*strings.Builder{},
		seen:      map[string]bool{},
	}
	if before := r.state.Pending.Before; before != nil {
		reply.earlier = maps.Clone(before.Texts)
		for _, key := range before.Others {
			reply.seen[key] = true
		}
	}
	return reply
}

func (r *reply) isEmpty() bool { return r.all.Len() == 0 && r.fileCount == 0 }

// update shows an artifact's event.
func (r *reply) update(ctx context.Context, event *sdk.TaskArtifactUpdateEvent) error {
	if event.Artifact == nil {
		return nil
	}
	id := event.Artifact.ID
	appends := event.Append || id == ""
	if !appends {
		// The agent has written it anew for this turn, so it is shown whole.
		delete(r.earlier, textKey(id, false))
	}
	if err := r.artifact(ctx, event.Artifact, appends); err != nil {
		return err
	}
	if event.LastChunk {
		return r.showFiles(ctx, r.held.take(id))
	}
	return nil
}

// catchUp shows what is new in a copy of the whole task.
func (r *reply) catchUp(ctx context.Context, task *sdk.Task) error {
	for _, artifact := range artifactsOf(task) {
		if err := r.artifact(ctx, artifact, false); err != nil {
			return err
		}
	}
	return nil
}

func (r *reply) artifact(ctx context.Context, artifact *sdk.Artifact, appends bool) error {
	content := readArtifact(artifact)
	for _, t := range content.texts() {
		if t.text == "" {
			continue
		}
		key := textKey(artifact.ID, t.isThought)
		if !appends {
			t.text = r.unshown(key, t.text)
		}
		if err := r.extend(key, t); err != nil {
			return err
		}
	}
	if err := r.showSteps(content.steps); err != nil {
		return err
	}
	return r.hold(ctx, artifact.ID, content.files, appends)
}

// unshown returns what an artifact's whole text adds. What was shown cannot be taken back, so a text that differs begins a new paragraph.
func (r *reply) unshown(key, whole string) string {
	whole = r.earlier[key].trim(whole)
	if r.shown[key] == nil {
		return whole
	}
	// Agents often trim the pieces that they streamed when they send the whole.
	shown := strings.TrimLeftFunc(r.shown[key].String(), unicode.IsSpace)
	words := strings.TrimRightFunc(shown, unicode.IsSpace)
	trimmed := strings.TrimLeftFunc(whole, unicode.IsSpace)
	if strings.HasPrefix(shown, trimmed) {
		return ""
	}
	if rest, extends := strings.CutPrefix(trimmed, words); extends {
		return strings.TrimPrefix(rest, shown[len(words):])
	}
	delete(r.shown, key)
	r.source = ""
	return whole
}

func (r *reply) extend(key string, t text) error {
	if t.text == "" {
		return nil
	}
	if r.shown[key] == nil {
		r.shown[key] = &strings.Builder{}
	}
	r.shown[key].WriteString(t.text)
	if t.isThought {
		r.thought = t.text
		return r.host.Thought(t.text)
	}
	return r.write(key, t.text)
}

// write begins a paragraph unless the text goes on from the same source. An empty source is like no other.
func (r *reply) write(source, text string) error {
	if source == "" || source != r.source {
		r.host.Paragraph()
	}
	r.source = source
	r.all.WriteString(text)
	return r.host.Text(text)
}

func (r *reply) showSteps(steps []toolStep) error {
	for _, step := range steps {
		key := step.digest()
		if r.seen[key] {
			continue
		}
		r.seen[key] = true
		if err := r.showStep(step); err != nil {
			return err
		}
	}
	return nil
}

func (r *reply) showStep(step toolStep) error {
	// An end is reported with its start, which the host ignores if it knows of it, so that the host's bound on calls bounds seen too.
	if err := r.host.ToolStarted(step.call); err != nil || !step.isEnd {
		return err
	}
	return r.host.ToolEnded(step.call.ID, false)
}
