package files

import (
	"context"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/clip"
	"github.com/parley/parley/store"
)

// maxPromptImageBytes keeps a request, in base64, under the 32 MB that Anthropic takes.
const maxPromptImageBytes = 20 << 20

// Detail says how much of a message's files a model is shown.
type Detail int

// Each level includes the one before it.
const (
	// TextOnly shows text files, and the transcripts that exist.
	TextOnly Detail = iota
	WithImages
)

// Formatter puts the messages of one prompt, with their files, into the form that a model reads.
// The messages that it formats first get their images first.
type Formatter struct {
	files *Service
	// textBytes is for each message's files together, and imageBytes is what the whole prompt has left.
	textBytes  int
	imageBytes int64
}

// NewFormatter returns a Formatter that shows at most textBytes of the files of each message.
func (s *Service) NewFormatter(textBytes int) *Formatter {
	return &Formatter{files: s, textBytes: textBytes, imageBytes: maxPromptImageBytes}
}

// Message is the sender's text unchanged, followed by a note on each attachment.
func (f *Formatter) Message(ctx context.Context, m store.Message, detail Detail) (provider.Message, error) {
	message := provider.Message{Role: provider.RoleUser, Text: m.Content}
	for _, a := range m.Attachments {
		shown := shownFile{note: a.URL}
		if isUpload(a) {
			var err error
			shown, err = f.show(ctx, a.ID, detail, f.textBytes/len(m.Attachments))
			if store.IsNotFound(err) {
				shown = shownFile{note: "it has been deleted"}
			} else if err != nil {
				return message, err
			}
		}
		message.Text += fmt.Sprintf("\n\n[Attachment %q (%q): %s]%s", a.Name, a.MimeType, shown.note, shown.body)
		message.Images = append(message.Images, shown.images...)
	}
	return message, nil
}

// shownFile is what a model gets of one file. A body starts on a new line.
type shownFile struct {
	note, body string
	images     []provider.Image
}

func (f *Formatter) show(ctx context.Context, id string, detail Detail, textBytes int) (shownFile, error) {
	file, err := f.files.Store.Attachment(ctx, id)
	if err != nil {
		return shownFile{}, err
	}
	switch file.Kind {
	case store.AttachmentImage:
		if detail < WithImages || file.Size > f.imageBytes {
			return shownFile{note: "an image that is not shown here"}, nil
		}
		f.imageBytes -= file.Size
		image := provider.StoredImage(file.MimeType, int(file.Size), func() io.Reader { return f.files.Store.OpenAttachment(ctx, file) })
		return shownFile{note: "an image, shown with this message", images: []provider.Image{image}}, nil
	case store.AttachmentText:
		decoded := transform.NewReader(f.files.Store.OpenAttachment(ctx, file), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
		start, err := io.ReadAll(io.LimitReader(decoded, int64(textBytes)+1))
		if len(start) > textBytes {
			return shownFile{note: fmt.Sprintf("only the start of its %d bytes fits here", file.Size), body: "\n" + strings.ToValidUTF8(string(start), "")}, err
		}
		return shownFile{note: "its text follows", body: "\n" + string(start)}, err
	case store.AttachmentAudio:
		if file.Transcript == nil {
			return shownFile{note: "audio that was not transcribed, so you cannot hear it"}, nil
		}
		return shownFile{note: "a transcript follows", body: "\n" + clip.Middle(*file.Transcript, textBytes)}, nil
	case store.AttachmentOther:
	}
	return shownFile{note: fmt.Sprintf("%d bytes of a kind that you cannot read", file.Size)}, nil
}
