package files

import (
	"context"
	"log/slog"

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

// TranscribeTurn stores a transcript for each voice note of the turn's message that has none, if a transcriber is configured.
// A failure of its server is no error, so that the model can still tell the sender.
func (s *Service) TranscribeTurn(ctx context.Context, turn store.Turn, budget Budget, logger *slog.Logger) error {
	model := s.Config.Transcriber()
	if model == (config.Model{}) {
		return nil
	}
	own, err := s.Store.History(ctx, turn, turn.Seq, func(store.Message) bool { return false })
	if err != nil {
		return err
	}
	for _, a := range own[0].Attachments {
		if !isUpload(a) {
			continue
		}
		file, err := s.Store.Attachment(ctx, a.ID)
		if err != nil && !store.IsNotFound(err) {
			return err
		}
		if err != nil || file.Kind != store.AttachmentAudio || file.Transcript != nil {
			continue
		}
		// Someone who is over their budget gets no transcript either.
		if _, err := budget.Reserve(ctx, model, 0, 1); err != nil {
			return err
		}
		if err := s.transcribe(ctx, file, logger); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) transcribe(ctx context.Context, file store.Attachment, logger *slog.Logger) error {
	name := file.Name
	if extension, known := audioExtensions[file.MimeType]; known {
		name = "audio" + extension
	}
	transcript, err := s.Transcriber.Transcribe(ctx, name, s.Store.OpenAttachment(ctx, file))
	if err != nil {
		logger.Warn("could not transcribe a voice note", "event", "transcription.failed", "error", err)
		return context.Cause(ctx)
	}
	return s.Store.SetTranscript(ctx, file.ID, text.Storable(transcript))
}
