package a2a

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/internal/outside"
)

// Agents built on Google's Agent Development Kit put their thoughts, drafts and tool calls among their results, under these metadata.
const (
	adkThought = "adk_thought"
	adkPartial = "adk_partial"
	adkType    = "adk_type"
)

// content is the parts of a message or an artifact, sorted by how they are shown.
type content struct {
	text, thought string
	files         []file
	steps         []toolStep
}

type text struct {
	text      string
	isThought bool
}

func (c content) texts() []text { return []text{{c.thought, true}, {c.text, false}} }

func textKey(id sdk.ArtifactID, isThought bool) string {
	return digest(string(id), strconv.FormatBool(isThought))
}

// toolStep is the start or the end of a tool call.
type toolStep struct {
	call  outside.ToolCall
	isEnd bool
}

func (s toolStep) digest() string { return digest(s.call.ID, strconv.FormatBool(s.isEnd)) }

// readArtifact joins texts with nothing between them, since a streamed artifact is stored as one part for each piece.
func readArtifact(artifact *sdk.Artifact) content {
	if artifact.Metadata[adkPartial] == true {
		// The whole text follows in another artifact.
		return content{}
	}
	return readParts(artifact.Parts, artifact.Name, "")
}

// readMessage takes nil, and the echo of a person's message, for an empty one.
func readMessage(message *sdk.Message) content {
	if message == nil || message.Role == sdk.MessageRoleUser {
		return content{}
	}
	return readParts(message.Parts, "", "\n")
}

func readParts(parts sdk.ContentParts, title, separator string) content {
	var c content
	var texts, thoughts []string
	for _, part := range parts {
		if part == nil {
			continue
		}
		f := file{name: part.Filename, title: title, mimeType: part.MediaType}
		switch value := part.Content.(type) {
		case sdk.Text:
			if part.Metadata[adkThought] == true {
				thoughts = append(thoughts, string(value))
			} else {
				texts = append(texts, string(value))
			}
		case sdk.Raw:
			f.data = value
			f.isRaw = true
			c.files = append(c.files, f)
		case sdk.URL:
			f.url = string(value)
			c.files = append(c.files, f)
		case sdk.Data:
			c.addData(f, value.Value, part.Metadata[adkType])
		}
	}
	c.text = strings.Join(texts, separator)
	c.thought = strings.Join(thoughts, separator)
	return c
}

func (c *content) addData(f file, value, kind any) {
	fields, isObject := value.(map[string]any)
	if isObject && len(fields) == 0 {
		return
	}
	if kind == "function_call" || kind == "function_response" {
		id, _ := fields["id"].(string)
		name, _ := fields["name"].(string)
		c.steps = append(c.steps, toolStep{call: outside.ToolCall{ID: cmp.Or(id, name), Name: name}, isEnd: kind == "function_response"})
		return
	}
	// What was decoded from JSON always encodes. It is not indented, which would square the size of a deep value.
	f.data, _ = json.Marshal(value)
	f.mimeType = cmp.Or(f.mimeType, "application/json")
	f.name = cmp.Or(f.name, f.title, "data")
	if path.Ext(f.name) == "" {
		f.name += ".json"
	}
	c.files = append(c.files, f)
}

// artifactsOf returns a task's artifacts, with those that share an ID, or lack one, as one.
func artifactsOf(task *sdk.Task) []*sdk.Artifact {
	var artifacts []*sdk.Artifact
	byID := map[sdk.ArtifactID]*sdk.Artifact{}
	for _, artifact := range task.Artifacts {
		if artifact == nil {
			continue
		}
		if first := byID[artifact.ID]; first != nil {
			first.Parts = append(first.Parts, artifact.Parts...)
			continue
		}
		own := *artifact
		own.Parts = slices.Clone(artifact.Parts)
		byID[own.ID] = &own
		artifacts = append(artifacts, &own)
	}
	return artifacts
}
