package acp

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/parley/parley/internal/label"
	"github.com/parley/parley/internal/outside"
)

const (
	// maxImageBytes is what every hosted model takes, in base64. A larger image could fail each later turn of the session too.
	maxImageBytes = 5_000_000 / 4 * 3
	// maxDocumentBytes bounds the text of one document.
	maxDocumentBytes = 256 << 10
	// maxInlineBytes bounds a prompt's files together. The TypeScript SDK refuses a message of 32 MiB.
	maxInlineBytes = 16 << 20
	// inlineCopies is how many times its size an image takes while it is encoded.
	inlineCopies = 8
)

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

type promptCapabilities struct{ Image, EmbeddedContext bool }

// prompt is a turn in the agent's terms.
type prompt struct {
	blocks []sdk.ContentBlock
	// after is the session's state once it has the prompt.
	after state
}

func (p *prompt) addText(text string) {
	if text != "" {
		p.blocks = append(p.blocks, sdk.TextBlock(text))
	}
}

// addNote ends with an empty line, since some agents join the blocks as they are.
func (p *prompt) addNote(text string) {
	if text != "" {
		p.addText(text + "\n\n")
	}
}

func (s *session) compose(ctx context.Context, turn outside.Turn, host outside.Host) (*prompt, error) {
	p := &prompt{after: s.state, blocks: []sdk.ContentBlock{}}
	missed := host.Unseen
	if s.state.Behind {
		missed = host.History
	}
	earlier, err := missed(ctx)
	if err != nil {
		return nil, err
	}
	if s.isCommand(ctx, turn.Typed) {
		p.addCommand(turn, len(earlier) > 0)
	} else {
		if s.state.Lost {
			if err := host.Notice(outside.SessionLost); err != nil {
				return nil, err
			}
		}
		p.addMessage(turn, earlier)
	}
	return p, p.addFiles(ctx, turn.Message.Files, s.agent.AgentCapabilities.PromptCapabilities, host)
}

// addCommand leaves what the session has missed for the next message, since agents take all of the text for the command's argument.
func (p *prompt) addCommand(turn outside.Turn, behind bool) {
	p.after.Behind = behind
	p.addText(turn.Typed)
	if strings.Contains(turn.Message.Text, "["+label.Quoted) {
		p.addText("\n\n" + turn.Message.Text)
	}
}

func (p *prompt) addMessage(turn outside.Turn, earlier []outside.Message) {
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(turn.Context)))
	if turn.Context != "" && digest != p.after.Context {
		p.addNote(label.Block(label.Note, "", turn.Context))
	}
	p.addNote(outside.Recap(earlier))
	p.addText(turn.Message.Text)
	p.after.Context = digest
	p.after.Behind = false
	p.after.Lost = false
}

// addFiles sends as a link whatever the agent cannot take inline.
func (p *prompt) addFiles(ctx context.Context, files []outside.File, can promptCapabilities, host outside.Host) error {
	room := maxInlineBytes
	inline := make([]bool, len(files))
	for i, file := range files {
		inline[i] = can.Image && file.Open != nil && slices.Contains(imageTypes, file.MimeType) && file.Size <= int64(min(maxImageBytes, room))
		if inline[i] {
			room -= int(file.Size)
		}
	}
	if room < maxInlineBytes {
		if err := host.HoldMemory(ctx, inlineCopies*(maxInlineBytes-room)); err != nil {
			return err
		}
	}
	for i, file := range files {
		block := linkBlock(file)
		var err error
		switch {
		case inline[i]:
			block, err = imageBlock(ctx, file)
		case can.EmbeddedContext && file.Text != nil && room >= maxDocumentBytes:
			var text string
			text, err = file.Text(ctx, maxDocumentBytes)
			room -= len(text)
			if text != "" {
				block = textBlock(file, text)
			}
		}
		if err != nil {
			return err
		}
		p.blocks = append(p.blocks, block)
	}
	return nil
}

func linkBlock(file outside.File) sdk.ContentBlock {
	block := sdk.ResourceLinkBlock(file.Name, file.URL)
	if file.MimeType != "" {
		block.ResourceLink.MimeType = &file.MimeType
	}
	if file.Size > 0 {
		block.ResourceLink.Size = &file.Size
	}
	return block
}

func textBlock(file outside.File, text string) sdk.ContentBlock {
	contents := &sdk.TextResourceContents{Uri: file.URL, MimeType: new("text/plain"), Text: text}
	return sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: contents})
}

func imageBlock(ctx context.Context, file outside.File) (sdk.ContentBlock, error) {
	content, err := file.Open(ctx)
	if err != nil {
		return sdk.ContentBlock{}, err
	}
	data, err := io.ReadAll(content)
	return sdk.ImageBlock(base64.StdEncoding.EncodeToString(data), file.MimeType), err
}
