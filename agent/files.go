package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/clip"
	"github.com/parley/parley/wire"
)

// ReadFileTool is the name of the tool with which a model reads on in a file that is cut.
const ReadFileTool = "read_attachment"

const (
	// A result's images are stored with it, and sent with each later step of the turn.
	maxResultImages     = 20
	maxResultImageBytes = 8 << 20
	// maxResultFiles bounds the files of one result that are read, each by a child process.
	maxResultFiles = 40
	// fileLabelBytes is kept free for what the gateway says of a file in a result.
	fileLabelBytes = 400
)

// readFileRef has a server's name that no configured one can have.
var readFileRef = tool.Ref{Server: "(gateway)", Tool: ReadFileTool}

var readFileOffer = tool.Offer{Ref: readFileRef, Approval: config.Approval{By: wire.ApproverNone}, Tool: provider.Tool{
	Name: ReadFileTool,
	Description: "Reads a file of this conversation that is not shown whole. Gives the piece that starts at offset, " +
		"or with search, the places that hold a word or phrase, each with its offset.",
	Schema: json.RawMessage(`{"type":"object","properties":{` +
		`"id":{"type":"string","description":"The id in the file's label"},` +
		`"offset":{"type":"integer","description":"Where to start, in bytes of the file's text"},` +
		`"search":{"type":"string","description":"Exact words to find, in any case, such as: Page 12 of"}},"required":["id"]}`),
}}

// Files are those of a turn's conversation. Its methods may be called concurrently.
// What is wrong with a file is a Result for the model to read. An error means that ctx has ended, or that the gateway has failed.
type Files interface {
	// Read gives a piece of a file, or the places in it that match a search.
	Read(ctx context.Context, query FileQuery, room FileRoom) (tool.Result, error)
	// Convert turns a tool's file into text and images. Mask is applied before anything is cut or stored.
	// A file that does not fit is kept in the conversation, for Read.
	Convert(ctx context.Context, file tool.File, room FileRoom, mask func(string) string) (tool.Result, error)
}

// FileQuery holds the arguments of ReadFileTool.
type FileQuery struct {
	ID     string
	Offset int64
	Search string
}

// FileRoom bounds what is shown of a file.
type FileRoom struct {
	// Bytes is for the text and the images together, each image counted as ImageSize. Only Images limits a lone picture.
	Bytes int
	// The others bound the text alone, the number of images, and their bytes.
	TextBytes, Images, ImageBytes int
}

// PastFile is a readable file of the conversation.
type PastFile struct {
	ID, Name string
	// Shown is what its message's text holds of it, with its label. It is empty if no message of the Past has the file.
	Shown string
	// Cut says that Shown is not all of it.
	Cut bool
}

// MessageFileBytes is the Reach.MessageBytes of an agent's prompts, until its model turns out to have a smaller window.
func MessageFileBytes(entry config.Agent) int {
	l := &modelLoop{in: Input{Agent: entry}}
	return l.promptRoom(&backend{}) / 2
}

// prepareFiles comes before a prompt is fitted, so that the tool counts towards its size.
func (l *modelLoop) prepareFiles(room int) {
	l.lastRoom = room
	if slices.ContainsFunc(l.past.Files, func(f PastFile) bool { return f.Cut }) {
		l.offerReadFile()
	}
	l.forgetOldPieces(room)
}

// listMissingFiles comes after a prompt is fitted, which may have trimmed a file's message or put a summary in its place.
func (l *modelLoop) listMissingFiles(req *provider.Request, room int) {
	var list strings.Builder
	for _, file := range l.past.Files {
		holds := func(m provider.Message) bool { return strings.Contains(m.Text, file.Shown) }
		if (file.Shown == "" || !slices.ContainsFunc(req.Messages, holds)) && list.Len() < room/16 {
			fmt.Fprintf(&list, ", %.100q (id %q)", file.Name, file.ID)
		}
	}
	if list.Len() == 0 {
		return
	}
	if offer, added := l.offerReadFile(); added {
		req.Tools = append(req.Tools, offer.Tool)
	}
	// Not in the system prompt, whose authority a file's name must not get.
	req.Messages[0].Text += fmt.Sprintf("\n\n[Attachments of this conversation that the tool %s can read%s]", ReadFileTool, list.String())
}

// offerReadFile adds the tool, unless it is there.
func (l *modelLoop) offerReadFile() (offer tool.Offer, added bool) {
	if l.in.Files == nil || slices.ContainsFunc(l.offers, func(o tool.Offer) bool { return o.Ref == readFileRef }) {
		return offer, false
	}
	offer = readFileOffer
	for slices.ContainsFunc(l.offers, func(o tool.Offer) bool { return o.Name == offer.Name }) {
		offer.Name += "_"
	}
	l.offers = append(l.offers, offer)
	return offer, true
}

// forgetOldPieces drops the pieces of files that this turn read first, once there is no room for all.
// Trimming every result alike would take the middle out of the piece that the model has just asked for.
func (l *modelLoop) forgetOldPieces(room int) {
	isPiece := func(c Call) bool { return c.Ref == readFileRef }
	if !slices.ContainsFunc(l.steps, func(s Step) bool { return slices.ContainsFunc(s.Calls, isPiece) }) {
		return
	}
	free := room - room/16 - sizeOfMessages(l.past.Message)
	free -= min(sizeOfMessages(l.earlier(l.past, whole)...), free/2)
	for i, step := range slices.Backward(l.steps) {
		free -= sizeOfMessages(appendSteps(nil, []Step{step}, unlimited)...)
		for c := range step.Calls {
			if free < 0 && i < len(l.steps)-1 && isPiece(step.Calls[c]) {
				step.Calls[c].Result = tool.Result{Text: "[You have read this piece. It is left out now, to make room.]"}
			}
		}
	}
}

// resultRoom gives a result so many fifths of the prompt.
func (l *modelLoop) resultRoom(fifths int) FileRoom {
	bytes := cmp.Or(l.lastRoom, 2*MessageFileBytes(l.in.Agent)) / 5 * fifths
	return FileRoom{Bytes: bytes, TextBytes: bytes, Images: maxResultImages, ImageBytes: maxResultImageBytes}
}

// readFile runs ReadFileTool. Some models write a number in quotes, which json.Number takes.
func (l *modelLoop) readFile(ctx context.Context, arguments string) (tool.Result, error) {
	var given struct {
		ID, Search string
		Offset     json.Number
	}
	err := json.Unmarshal([]byte(arguments), &given)
	offset, notWhole := cmp.Or(given.Offset, "0").Int64()
	if err != nil || notWhole != nil || offset < 0 || given.ID == "" || l.in.Files == nil {
		return tool.Failure("Give the file's id as a string, and any offset as a whole number from 0."), nil
	}
	result, err := l.in.Files.Read(ctx, FileQuery{ID: given.ID, Offset: offset, Search: given.Search}, l.resultRoom(1))
	result.Text = l.redactor.Get().String(result.Text)
	return result, err
}

// convertFiles turns a result's files into text and images, and scales its images. It cannot fail, since the call has happened.
func (l *modelLoop) convertFiles(ctx context.Context, ref tool.Ref, result tool.Result) tool.Result {
	var files []tool.File
	for _, image := range result.Images {
		data := image.Data
		if data == nil {
			data, _ = io.ReadAll(image.Reader()) // What is missing is reported as damage.
		}
		files = append(files, tool.File{MimeType: image.MimeType, Data: data})
	}
	files = append(files, result.Files...)
	if len(files) == 0 {
		return result
	}
	if l.in.Files == nil {
		return withoutFiles(result)
	}
	unread := max(len(files)-maxResultFiles, 0)
	files = files[:len(files)-unread]
	limit := l.resultLimit(ref)
	// The tool's own text gives way, so that each file is at least named.
	text := clip.Middle(result.Text, max(limit-len(files)*fileLabelBytes, limit/2))
	if unread > 0 {
		text = addParagraph(text, fmt.Sprintf("[Only the first %d files of this result follow. Ask for the other %d apart.]", maxResultFiles, unread))
	}
	room := l.resultRoom(2)
	// However long that text is, the files get half of the room.
	room.Bytes = max(room.Bytes-len(text), room.Bytes/2)
	// The pictures come first, and must leave some of it to the other files.
	forOthers := 0
	if len(files) > len(result.Images) {
		forOthers = room.Bytes / 2
	}
	mask := func(text string) string { return l.redactor.Get().Wrapped(result.Mask(text)) }
	var images []provider.Image
	for i, file := range files {
		free := max(room.Bytes, 0)
		if i < len(result.Images) {
			free = max(free-forOthers, 0)
		}
		share := FileRoom{
			Bytes:      free / (len(files) - i),
			TextBytes:  max((limit-len(text))/(len(files)-i)-fileLabelBytes, 0),
			Images:     min(room.Images, free/ImageSize),
			ImageBytes: room.ImageBytes,
		}
		if len(images) == 0 {
			// The first image is shown however small the room is.
			share.Images = max(share.Images, 1)
		}
		converted, err := l.in.Files.Convert(ctx, file, share, mask)
		if err != nil {
			l.in.Logger.Warn("could not read a tool's file", "event", "tool.file", "server", ref.Server, "tool", ref.Tool, "error", err)
			converted.Text = "[A file in this result could not be read.]"
		}
		text = addParagraph(text, converted.Text)
		room.Bytes -= len(converted.Text)
		for _, image := range converted.Images {
			images = append(images, image)
			room.Bytes -= ImageSize
			room.Images--
			room.ImageBytes -= image.Len()
		}
	}
	return tool.Result{Text: clip.Middle(text, limit), Images: images, IsError: result.IsError}
}

// withoutFiles is for a caller that gave the loop no Files.
func withoutFiles(result tool.Result) tool.Result {
	if len(result.Files) > 0 {
		result.Text = addParagraph(result.Text, fmt.Sprintf("[This result has %d files, which cannot be read here.]", len(result.Files)))
		result.Files = nil
	}
	return result
}

// resultLimit is that of the tool's entry, which a reload may have removed.
func (l *modelLoop) resultLimit(ref tool.Ref) int {
	for _, entry := range l.backends.cfg.Tools() {
		if entry.Name == ref.Server {
			return entry.ResultBytes
		}
	}
	return l.resultRoom(2).Bytes
}
