package files

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/document"
	"github.com/parley/parley/store"
)

// What a sender is told of a file that package document has no word on.
const (
	noteNoReader      = "The gateway's file reader did not start, or was stopped. Send the file again later, and tell the operator if that does not help."
	noteNoTranscriber = "It is audio, and this gateway has no transcription set up. Type your message instead."
	noteNoTranscript  = "It is audio that could not be transcribed. Send it again, or type your message."
	noteDeleted       = "It has been deleted. Send it again."
)

// Report says what an agent will get of an upload.
type Report struct {
	Readable bool
	// Note is for the user. It is set if the file is not Readable, lacks a part, or may be cut.
	Note string
}

// Inspect reads an upload of the user's, unless it has been read. Agents are those that it may be sent to.
func (s *Service) Inspect(ctx context.Context, who auth.Principal, id string, agents []config.Agent) (Report, error) {
	file, err := s.owned(ctx, Owner{Tenant: who.Tenant, UserID: who.UserID}, id)
	if err != nil {
		return Report{}, err
	}
	// An outside agent gets the file itself.
	models := slices.DeleteFunc(slices.Clone(agents), func(entry config.Agent) bool { return entry.Outside != nil })
	if (len(agents) > 0 && len(models) == 0) || (file.Kind == store.AttachmentAudio && s.Config.Transcriber() != (config.Model{})) {
		return Report{Readable: true}, nil
	}
	c, err := s.contentOf(ctx, text.JoinKey(who.Tenant, string(who.UserID)), file)
	if err != nil {
		return Report{}, err
	}
	report := Report{Readable: !c.Unreadable, Note: c.Note}
	isCutFor := func(entry config.Agent) bool { return c.size() > fileBytes(agent.MessageFileBytes(entry), 0, 1) }
	if slices.ContainsFunc(models, isCutFor) {
		report.Note = joinSentences(report.Note, c.cutNote("may be"))
	}
	return report, nil
}

func joinSentences(first, second string) string { return strings.TrimSpace(first + " " + second) }

func unreadable(note string) content {
	return content{Reading: document.Reading{Unreadable: true, Note: note}}
}

// contentOf returns what a model can be shown of a file. If nobody has read the file yet, it does so in the person's turn.
func (s *Service) contentOf(ctx context.Context, person string, file store.Attachment) (c content, err error) {
	if file.Kind == store.AttachmentAudio {
		return s.contentOfAudio(file), nil
	}
	if file.Reading == "" {
		file, err = s.read(ctx, person, file.ID)
	}
	switch {
	case errors.Is(err, document.ErrUnavailable):
		s.Logger.Error("could not read a file", "event", "file.reader", "error", err)
		return unreadable(noteNoReader), nil
	case store.IsNotFound(err):
		return unreadable(noteDeleted), nil
	case err != nil:
		return c, err
	}
	if err := json.Unmarshal([]byte(file.Reading), &c.Reading); err != nil {
		return c, err
	}
	stored := store.Attachment{ID: file.ContentID, Size: c.ContentBytes()}
	if c.Original {
		stored = file
	}
	c.open = func() io.ReaderAt { return s.Store.OpenAttachment(ctx, stored).(io.ReaderAt) }
	return c, nil
}

func (s *Service) contentOfAudio(file store.Attachment) content {
	switch {
	case file.Transcript != nil:
		return contentOfTranscript(*file.Transcript)
	case s.Config.Transcriber() == (config.Model{}):
		return content{Reading: unreadable(noteNoTranscriber).Reading, audio: true}
	}
	return content{Reading: unreadable(noteNoTranscript).Reading, audio: true}
}

func contentOfTranscript(transcript string) content {
	return content{
		Reading: document.Reading{TextBytes: int64(len(transcript))}, audio: true,
		open: func() io.ReaderAt { return strings.NewReader(transcript) },
	}
}

// read stores a file's reading, and returns the file with it.
func (s *Service) read(ctx context.Context, person, id string) (store.Attachment, error) {
	place, err := s.Documents.Enter(ctx, person)
	if err != nil {
		return store.Attachment{}, err
	}
	defer place.Leave()
	// Another turn may have read it during the wait.
	file, err := s.Store.Attachment(ctx, id)
	if err != nil || file.Reading != "" {
		return file, err
	}
	source := document.File{Name: file.Name, MimeType: file.MimeType, Size: file.Size, Data: s.Store.OpenAttachment(ctx, file)}
	err = place.Read(ctx, source, document.DefaultLimits, func(reading document.Reading, data io.Reader) (err error) {
		if reading.Unreadable || reading.Original {
			data = nil
		}
		file, err = s.Store.SaveReading(ctx, file, encodeReading(reading), data)
		return err
	})
	return file, err
}

func encodeReading(reading document.Reading) string {
	encoded, _ := json.Marshal(reading) // Texts and numbers always encode.
	return string(encoded)
}

// mayBeReadable reads nothing, and so gives a file that has not been read the benefit of the doubt.
func mayBeReadable(file store.Attachment) bool {
	if file.Kind == store.AttachmentAudio {
		return file.Transcript != nil
	}
	var reading document.Reading
	return json.Unmarshal([]byte(file.Reading), &reading) != nil || !reading.Unreadable
}
