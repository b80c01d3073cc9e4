package files

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
)

// filesAtOnce is as many as one person may have read at a time.
const filesAtOnce = 2

// Turn is the files of one turn's conversation. It implements agent.Files, and is safe for concurrent use.
type Turn struct {
	files  *Service
	turn   store.Turn
	logger *slog.Logger
	// hasFiles spares the many conversations without any their queries.
	hasFiles atomic.Bool
	// replyFiles counts those that this run has kept for its reply.
	replyFiles atomic.Int32
}

// ForTurn is for one run of a turn. HasFiles says whether its conversation has any.
func (s *Service) ForTurn(turn store.Turn, hasFiles bool, logger *slog.Logger) *Turn {
	t := &Turn{files: s, turn: turn, logger: logger}
	t.hasFiles.Store(hasFiles)
	return t
}

func (t *Turn) person() string { return text.JoinKey(t.turn.Tenant, t.turn.Person) }

func (t *Turn) contentOf(ctx context.Context, file store.Attachment) (content, error) {
	return t.files.contentOf(ctx, t.person(), file)
}

// Prepare transcribes and reads the files that the turn has brought. Call it before the turn takes a place at a model's provider.
// A Formatter reads whatever is left, such as the files that an older release stored.
// An outside agent gets the files themselves, so for one of those nothing is read.
func (t *Turn) Prepare(ctx context.Context, budget Budget, entry config.Agent) error {
	if !t.hasFiles.Load() {
		return nil
	}
	// A steered turn may have ended before its files were read, and this one answers it.
	first, err := t.files.Store.FirstSteered(ctx, t.turn)
	if err != nil {
		return err
	}
	brought, err := t.files.Store.AttachmentsSince(ctx, t.turn, first, maxUnsent)
	if err != nil {
		return err
	}
	if err := t.transcribeAll(ctx, brought, budget); err != nil || entry.Outside != nil {
		return err
	}
	reading, ctx := errgroup.WithContext(ctx)
	reading.SetLimit(filesAtOnce)
	for _, file := range brought {
		reading.Go(func() error {
			_, err := t.contentOf(ctx, file)
			return err
		})
	}
	return reading.Wait()
}

// Read implements agent.Files.
func (t *Turn) Read(ctx context.Context, query agent.FileQuery, room agent.FileRoom) (tool.Result, error) {
	result, err := t.read(ctx, query, room)
	if store.IsNotFound(err) {
		return tool.Failure("This conversation has no file with that id."), nil
	}
	return result, err
}

func (t *Turn) read(ctx context.Context, query agent.FileQuery, room agent.FileRoom) (tool.Result, error) {
	file, err := t.files.Store.AttachmentIn(ctx, t.turn.ConversationID, text.Storable(query.ID))
	if err != nil {
		return tool.Result{}, err
	}
	c, err := t.contentOf(ctx, file)
	switch {
	case err != nil:
		return tool.Result{}, err
	case query.Offset > 0 && query.Offset >= c.TextBytes && !c.Unreadable:
		return tool.Failure("That offset is past the end: the file has %d bytes of text.", c.TextBytes), nil
	case query.Search != "" && !c.Unreadable:
		description, places, err := c.search(ctx, query, room.TextBytes)
		return tool.Result{Text: labelled(file.Name, file.MimeType, description, places)}, err
	}
	p, shown, err := c.show(file.ID, file.Name, file.MimeType, query.Offset, room)
	if err != nil {
		return tool.Result{}, err
	}
	images, err := loadImages(p.images)
	return tool.Result{Text: shown, Images: images, IsError: c.Unreadable}, err
}

// loadImages is for a tool's result, which is stored with its images.
func loadImages(stored []provider.Image) (images []provider.Image, err error) {
	for _, image := range stored {
		data := make([]byte, image.Len())
		if _, err := io.ReadFull(image.Reader(), data); err != nil {
			return nil, fmt.Errorf("read an image: %w", err)
		}
		images = append(images, provider.Image{MimeType: image.MimeType, Data: data})
	}
	return images, nil
}
