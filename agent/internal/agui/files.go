package agui

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parley/parley/internal/outside"
)

const (
	// maxEarlierFileBytes bounds the files of earlier messages in one run.
	maxEarlierFileBytes = 8 << 20
	// copiesOfAFile is how many times its size a file takes in memory, on its way into a request.
	copiesOfAFile = 6
	// retired is a digest that no files have.
	retired = "-"
	// filesLeftOut stands in for files that are not sent again.
	filesLeftOut = "\n(The files of this message are no longer attached.)"
)

// part is a ContentPart.
type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Source   source `json:"source,omitzero"`
	Metadata any    `json:"metadata,omitempty"`
}

type source struct {
	Type     string `json:"type"`
	Value    string `json:"value"`
	MimeType string `json:"mimeType,omitempty"`
}

func partsOf(content json.RawMessage) (parts []part, ok bool) {
	err := json.Unmarshal(content, &parts)
	return parts, err == nil
}

// filename is where LangGraph and Mastra look for a part's name.
func (p part) filename() string {
	metadata, _ := p.Metadata.(map[string]any)
	name, _ := metadata["filename"].(string)
	return name
}

// digest tells whether a message still has the files that it was first sent with.
func digest(files []outside.File) string {
	if len(files) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, file := range files {
		fmt.Fprintf(hash, "%q %q %d", file.Name, file.MimeType, file.Size)
		if file.Open == nil {
			fmt.Fprintf(hash, "%q", file.URL)
		}
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

// retireFiles keeps the files of that message out of later runs.
func retireFiles(thread []entry, id string) {
	for i, e := range thread {
		if e.ID == id && e.Files != "" {
			thread[i].Files = retired
		}
	}
}

// withFiles returns the thread's messages with their files inline. A link would expire in the thread, and a model's server may not reach it.
//
// LangGraph takes a user's message whose content has changed for an edit, and runs the thread again from there. So a message
// whose files cannot be sent as before is left out, unless the agent is known not to compare.
func (x *exchange) withFiles(ctx context.Context, thread []entry) ([]message, error) {
	files, err := x.filesToSend(ctx, thread)
	if err != nil {
		return nil, err
	}
	messages := make([]message, 0, len(thread))
	for _, e := range thread {
		switch {
		case e.Files == "":
		case files[e.ID] != nil:
			if e.Content, err = inline(ctx, textOf(e.Content), files[e.ID]); err != nil {
				return nil, err
			}
		case !x.session.mayCompare():
			e.Content = quote(textOf(e.Content) + filesLeftOut)
		default:
			continue
		}
		messages = append(messages, e.message)
	}
	return messages, nil
}

// filesToSend picks the turn's own files, and the newest others that fit, by their messages' IDs. It holds the memory for them.
func (x *exchange) filesToSend(ctx context.Context, thread []entry) (map[string][]outside.File, error) {
	own := x.turn.Message
	files := map[string][]outside.File{own.ID: own.Files}
	earlier := 0
	if slices.ContainsFunc(thread, func(e entry) bool { return e.Files != "" && e.ID != own.ID }) {
		history, err := x.host.History(ctx)
		if err != nil {
			return nil, err
		}
		sent := byID(thread)
		for _, m := range slices.Backward(history) {
			size := sizeOf(m.Files)
			if len(m.Files) > 0 && sent[m.ID].Files == digest(m.Files) && earlier+size <= maxEarlierFileBytes {
				files[m.ID] = m.Files
				earlier += size
			}
		}
	}
	if total := earlier + sizeOf(own.Files); total > 0 {
		return files, x.host.HoldMemory(ctx, copiesOfAFile*total)
	}
	return files, nil
}

func sizeOf(files []outside.File) (size int) {
	for _, file := range files {
		size += int(file.Size)
	}
	return size
}

func inline(ctx context.Context, text string, files []outside.File) (json.RawMessage, error) {
	var parts []part
	if text != "" {
		parts = append(parts, part{Type: "text", Text: text})
	}
	for _, file := range files {
		from, err := sourceOf(ctx, file)
		if err != nil {
			return nil, err
		}
		kind, _, _ := strings.Cut(file.MimeType, "/")
		if kind != "image" && kind != "audio" && kind != "video" {
			kind = "document"
		}
		parts = append(parts, part{Type: kind, Source: from, Metadata: map[string]string{"filename": file.Name}})
	}
	return marshal(parts)
}

func sourceOf(ctx context.Context, file outside.File) (source, error) {
	if file.Open == nil {
		return source{Type: "url", Value: file.URL, MimeType: file.MimeType}, nil
	}
	reader, err := file.Open(ctx)
	if err != nil {
		return source{}, err
	}
	data, err := io.ReadAll(reader)
	if err != nil {
		return source{}, err
	}
	from := source{Type: "data", Value: base64.StdEncoding.EncodeToString(data), MimeType: file.MimeType}
	if from.MimeType == "" {
		from.MimeType = "application/octet-stream"
	}
	return from, nil
}

// showFiles shows the files of a tool's result, which is the only place that the protocol has for an agent's files.
func (r *run) showFiles(ctx context.Context, content json.RawMessage) error {
	parts, _ := partsOf(content)
	for _, p := range parts {
		if err := r.showFile(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) showFile(ctx context.Context, p part) error {
	value := p.Source.Value
	switch {
	case p.Source.Type == "":
		return nil
	case p.Source.Type == "url" && (strings.HasPrefix(value, "https://") || strings.HasPrefix(value, "http://")):
		return r.showApart(strings.TrimPrefix(p.filename()+": "+value, ": "))
	case p.Source.Type == "data":
		if data, err := base64.StdEncoding.DecodeString(value); err == nil {
			return r.host.File(ctx, p.filename(), p.Source.MimeType, data)
		}
	}
	return r.host.Notice("A tool of the agent returned a file in a form that cannot be passed on.")
}
