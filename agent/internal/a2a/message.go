package a2a

import (
	"context"
	"fmt"
	"io"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/google/uuid"

	"github.com/parley/parley/internal/label"
	"github.com/parley/parley/internal/outside"
)

const (
	// inlineBytes bounds the files that one message carries as bytes. The others go as links.
	inlineBytes = 4 << 20
	// inlineCopies is how much memory a file takes while it is encoded, in multiples of its size.
	inlineCopies = 4
	// documentBytes bounds the text that stands for a document.
	documentBytes = 256 << 10
	// leanBytes bounds the recap, and each document, of a lean message. The JavaScript SDK's server takes 100 KB unless told otherwise.
	leanBytes = 32 << 10
)

// draft says how the turn's message is sent.
type draft struct {
	// context is empty to let the agent choose one.
	context string
	// waiting is the task that has asked for the message, or nil.
	waiting *sdk.Task
	// afresh gives the agent the whole history, since it has lost the session.
	afresh bool
	// behind gives it the history too, but is no news to the sender.
	behind bool
	// lean is for an agent that has refused the message for its size.
	lean bool
}

// messageID is a UUID, as some servers demand, and the same each time that the turn is sent.
func (r *run) messageID() string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("parley:turn:"+r.turn.ID)).String()
}

func (r *run) compose(ctx context.Context, d draft) (*sdk.Message, error) {
	text, err := r.textWithRecap(ctx, d)
	if err != nil {
		return nil, err
	}
	files, err := r.fileParts(ctx, d.lean)
	if err != nil {
		return nil, err
	}
	message := &sdk.Message{ID: r.messageID(), Role: sdk.MessageRoleUser, ContextID: d.context, Metadata: r.metadata()}
	if d.waiting != nil {
		message.TaskID = d.waiting.ID
	}
	if text != "" || len(files) == 0 {
		message.Parts = append(message.Parts, sdk.NewTextPart(text))
	}
	message.Parts = append(message.Parts, files...)
	return message, nil
}

func (r *run) textWithRecap(ctx context.Context, d draft) (string, error) {
	earlier := r.host.Unseen
	if d.afresh || d.behind {
		earlier = r.host.History
	}
	messages, err := earlier(ctx)
	if err != nil || len(messages) == 0 {
		return r.turn.Message.Text, err
	}
	recap := outside.Recap(messages)
	if d.lean {
		recap = label.Cut(recap, leanBytes)
	}
	return recap + "\n\n" + r.turn.Message.Text, nil
}

func (r *run) metadata() map[string]any {
	about := map[string]any{"turnId": r.turn.ID, "conversationId": r.turn.ConversationID, "channel": r.turn.Channel}
	if sender := r.turn.Message.Sender; sender.ID != "" {
		about["sender"] = map[string]any{"id": sender.ID, "name": sender.Name}
	}
	if r.turn.Context != "" {
		about["context"] = r.turn.Context
	}
	return map[string]any{"parley": about}
}

func (r *run) fileParts(ctx context.Context, lean bool) ([]*sdk.Part, error) {
	room := int64(inlineBytes)
	textLimit := documentBytes
	if lean {
		room = 0
		textLimit = leanBytes
	}
	parts := make([]*sdk.Part, len(r.turn.Message.Files))
	var inline []int
	var inlineSize int64
	for i, f := range r.turn.Message.Files {
		text, err := r.documentText(ctx, f, textLimit)
		if err != nil {
			return nil, err
		}
		if text != "" {
			parts[i] = sdk.NewTextPart(text)
			continue
		}
		parts[i] = &sdk.Part{Content: sdk.URL(f.URL), Filename: f.Name, MediaType: f.MimeType}
		if f.Open != nil && inlineSize+f.Size <= room {
			inline = append(inline, i)
			inlineSize += f.Size
		}
	}
	if len(inline) == 0 {
		return parts, nil
	}
	// The room is asked for at once: turns that each held some and waited for more could wait for ever.
	if err := r.host.HoldMemory(ctx, int(inlineSize)*inlineCopies); err != nil {
		return nil, err
	}
	for _, i := range inline {
		data, err := readFile(ctx, r.turn.Message.Files[i])
		if err != nil {
			return nil, err
		}
		parts[i].Content = sdk.Raw(data)
	}
	return parts, nil
}

// documentText is empty unless the file is a document, and the agent takes only text.
func (r *run) documentText(ctx context.Context, f outside.File, limit int) (string, error) {
	if !r.agent.takesOnlyText || f.Text == nil {
		return "", nil
	}
	return f.Text(ctx, limit)
}

func readFile(ctx context.Context, f outside.File) ([]byte, error) {
	source, err := f.Open(ctx)
	if err != nil {
		return nil, err
	}
	data := make([]byte, f.Size)
	if _, err := io.ReadFull(source, data); err != nil {
		return nil, fmt.Errorf("reading an attachment: %w", err)
	}
	return data, nil
}
