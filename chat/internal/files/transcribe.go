package files

import (
	"context"
	"io"

	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
)

// Budget is asked before a voice note is transcribed.
type Budget interface {
	Reserve(ctx context.Context, model config.Model, promptTokens, outputTokens int) (outputCap int, err error)
}

// audioExtensions are the ones that transcription servers know. A platform's own name for a voice note may have none.
var audioExtensions = map[string]string{
	"audio/ogg": ".ogg", "audio/opus": ".ogg", "application/ogg": ".ogg", "audio/mpeg": ".mp3", "audio/mp4": ".m4a", "audio/x-m4a": ".m4a",
	"audio/wav": ".wav", "audio/wave": ".wav", "audio/x-wav": ".wav", "audio/webm": ".webm", "audio/flac": ".flac",
}

// transcribeAll stores a transcript for each voice note that has none, if a transcriber is configured.
// A failure of its server is no error, so that the sender can still be told.
func (t *Turn) transcribeAll(ctx context.Context, files []store.Attachment, budget Budget) error {
	model := t.files.Config.Transcriber()
	for _, file := range files {
		if model == (config.Model{}) || file.Kind != store.AttachmentAudio || file.Transcript != nil {
			continue
		}
		// Someone who is over their budget gets no transcript either.
		if _, err := budget.Reserve(ctx, model, 0, 1); err != nil {
			return err
		}
		transcript, ok := t.transcribe(ctx, file, t.files.Store.OpenAttachment(ctx, file))
		if !ok {
			continue
		}
		if err := t.files.Store.SetTranscript(ctx, file.ID, transcript); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// transcribe logs a failure.
func (t *Turn) transcribe(ctx context.Context, file store.Attachment, audio io.Reader) (transcript string, ok bool) {
	name := file.Name
	if extension, known := audioExtensions[file.MimeType]; known {
		name = "audio" + extension
	}
	transcript, err := t.files.Transcriber.Transcribe(ctx, name, audio)
	if err != nil {
		t.logger.Warn("could not transcribe a voice note", "event", "transcription.failed", "error", err)
	}
	return text.Storable(transcript), err == nil
}
