package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/parley/parley/wire"
)

// attachmentChunk is what one write holds, so that a large file delays no message and is never whole in memory.
// Stored files are read by it too, so it must not change.
const attachmentChunk = 256 << 10

// maxChunkWrites bounds the chunks in one commit, for which every message in that commit waits.
const maxChunkWrites = 2

// AttachmentKind says how a model is shown a file.
type AttachmentKind string

// The kinds of attachment.
const (
	AttachmentImage AttachmentKind = "image"
	AttachmentText  AttachmentKind = "text"
	AttachmentAudio AttachmentKind = "audio"
	AttachmentOther AttachmentKind = "other"
)

// Attachment is an uploaded file.
type Attachment struct {
	ID string
	// Owner is the key of whoever uploaded it.
	Owner    string
	Name     string
	MimeType string
	Kind     AttachmentKind
	Size     int64
	// Transcript is nil until a voice note has been transcribed.
	Transcript *string
	// Reading is empty until the file has been read. ContentID then names what was made of it, if that is stored.
	// Open it as an Attachment with that ID and its size.
	Reading, ContentID string
	// Digest may be set when a file is saved, for AttachmentWithDigest. It is not read back.
	Digest string
}

const attachmentColumns = `id, owner, name, mime_type, kind, size, transcript, reading, content_id`

func (a *Attachment) columns() []any {
	return []any{&a.ID, &a.Owner, &a.Name, &a.MimeType, &a.Kind, &a.Size, &a.Transcript, &a.Reading, &a.ContentID}
}

// The refusals that concern attachments.
var (
	ErrTooManyUnsent  = errors.New("the owner has too many uploads that no message carries")
	ErrAttachmentGone = errors.New("the attachment no longer exists")
)

// SaveAttachment stores a file and returns it with its ID and size. It takes several transactions, and the file cannot be found
// before the last. It refuses with ErrTooManyUnsent if the owner has maxUnsent uploads that no message carries. An error from
// reading data is returned unchanged.
func (s *Store) SaveAttachment(ctx context.Context, a Attachment, data io.Reader, maxUnsent int) (Attachment, error) {
	a.ID, a.Size = NewID[string](), 0
	if err := s.write(ctx, func(q querier) error {
		if err := q.lockName("uploads of " + a.Owner); err != nil {
			return err
		}
		return q.change(ErrTooManyUnsent, `INSERT INTO attachments (id, owner, name, mime_type, kind, size, created_at, reading, digest)
			SELECT $1, $2, $3, $4, $5, 0, now_ms(), $7, NULLIF($8, '') WHERE (SELECT COUNT(*) FROM attachments WHERE owner = $2 AND NOT sent) < $6`,
			a.ID, a.Owner, a.Name, a.MimeType, a.Kind, maxUnsent, a.Reading, a.Digest)
	}); err != nil {
		return a, err
	}
	return s.saveChunks(ctx, a, data)
}

// saveChunks fills a file whose row exists, and deletes that row if it fails.
func (s *Store) saveChunks(ctx context.Context, a Attachment, data io.Reader) (_ Attachment, err error) {
	defer func() {
		if err != nil {
			// If this fails too, the rest goes with the file's source, or in DropUnsentAttachments.
			_ = s.writeOne(context.WithoutCancel(ctx), `DELETE FROM attachments WHERE id = $1`, a.ID)
		}
	}()
	for {
		chunk, err := io.ReadAll(io.LimitReader(data, attachmentChunk))
		if err != nil {
			return a, err
		}
		start := a.Size
		whole := len(chunk) < attachmentChunk
		a.Size += int64(len(chunk))
		err = s.writeChunk(ctx, a.Owner, func(q querier) error {
			if err := q.change(errNotFound, `UPDATE attachments SET size = $2, whole = $3 WHERE id = $1`, a.ID, a.Size, whole); err != nil || len(chunk) == 0 {
				return err
			}
			_, err := q.exec(`INSERT INTO attachment_chunks (attachment_id, start, data) VALUES ($1, $2, $3)`, a.ID, start, chunk)
			return err
		})
		if err != nil || whole {
			return a, err
		}
	}
}

// writeChunk waits for the person's own share first, so that it keeps no other upload waiting meanwhile.
func (s *Store) writeChunk(ctx context.Context, owner string, fn func(querier) error) error {
	release, err := s.awaitWriteShare(ctx)
	if err != nil {
		return classify(err)
	}
	defer release()
	slot, err := s.chunkWrites.Acquire(ctx, owner, 1)
	if err != nil {
		return err
	}
	defer slot.Release()
	defer s.backend.fileChunkWritten(ctx)
	return s.write(OnBehalfOf(ctx, ""), fn)
}

// Attachment returns a completely uploaded file, whoever owns it, or NotFound.
func (s *Store) Attachment(ctx context.Context, id string) (Attachment, error) {
	return one(s.read(ctx), (*Attachment).columns, `SELECT `+attachmentColumns+` FROM attachments WHERE id = $1 AND whole`, id)
}

// ReadableAttachment finds a file that owner uploaded, or that was sent in one of the user's conversations. Any other is NotFound.
func (s *Store) ReadableAttachment(ctx context.Context, id, owner string, user wire.UserID) (Attachment, error) {
	return one(s.read(ctx), (*Attachment).columns, `
		SELECT `+attachmentColumns+` FROM attachments WHERE id = $1 AND whole AND (owner = $2 OR EXISTS (
			SELECT 1 FROM attachment_uses JOIN conversations ON conversations.id = conversation_id
			WHERE attachment_id = $1 AND owner_id = $3))`, id, owner, user)
}

// ConversationsWithAttachment lists the owner's conversations in which the file was sent.
func (s *Store) ConversationsWithAttachment(ctx context.Context, owner wire.UserID, id string) ([]Conversation, error) {
	// Given the owner too, the database would go through all of their conversations.
	holders, err := all(s.read(ctx), (*Conversation).columns, `SELECT `+conversationColumns+` FROM conversations
		WHERE id IN (SELECT conversation_id FROM attachment_uses WHERE attachment_id = $1)`, id)
	return slices.DeleteFunc(holders, func(c Conversation) bool { return c.OwnerID != owner }), err
}

// OpenAttachment reads a file a chunk at a time, and holds no connection in between. Read returns NotFound if the file is deleted
// meanwhile. The reader is an *io.SectionReader.
func (s *Store) OpenAttachment(ctx context.Context, a Attachment) io.Reader {
	return io.NewSectionReader(&attachmentChunks{q: s.read(ctx), id: a.ID}, 0, a.Size)
}

// attachmentChunks keeps the chunk that was read last.
type attachmentChunks struct {
	q  querier
	id string

	mu    sync.Mutex
	start int64
	chunk []byte
}

// load reads the chunk at c.start into the buffer of the last one.
func (c *attachmentChunks) load() error {
	c.chunk = c.chunk[:0]
	err := each(c.q, scalar[sql.RawBytes], func(data sql.RawBytes) bool {
		c.chunk = append(c.chunk, data...)
		return true
	}, `SELECT data FROM attachment_chunks WHERE attachment_id = $1 AND start = $2`, c.id, c.start)
	if err == nil && len(c.chunk) == 0 {
		return errNotFound
	}
	return err
}

func (c *attachmentChunks) ReadAt(into []byte, offset int64) (n int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for n < len(into) {
		if offset < c.start || offset >= c.start+int64(len(c.chunk)) {
			c.start = offset - offset%attachmentChunk
			if err := c.load(); err != nil {
				return n, err
			}
			if offset >= c.start+int64(len(c.chunk)) {
				return n, io.ErrUnexpectedEOF
			}
		}
		copied := copy(into[n:], c.chunk[offset-c.start:])
		n += copied
		offset += int64(copied)
	}
	return n, nil
}

// SetTranscript stores a voice note's transcript. It does nothing if the file has one already, or is gone.
func (s *Store) SetTranscript(ctx context.Context, id, transcript string) error {
	return s.writeOne(ctx, `UPDATE attachments SET transcript = $2 WHERE id = $1 AND transcript IS NULL`, id, transcript)
}

// DropUnsentAttachments deletes the uploads older than age that no message carries.
func (s *Store) DropUnsentAttachments(ctx context.Context, age time.Duration) error {
	const old = ` FROM attachments WHERE NOT sent AND created_at <= $1`
	// To inBatches an age of 0 means for ever.
	age = cmp.Or(age, time.Nanosecond)
	// One at a time, since each may be large, and other writes wait for it.
	_, err := s.inBatches(ctx, age, 1, `SELECT id`+old, func(q querier, cutoff int64, ids []string) error {
		_, err := q.exec(`DELETE`+old+` AND id = $2`, cutoff, ids[0])
		return err
	})
	return err
}

func useAttachments(q querier, t Turn, attachmentIDs []string) error {
	for _, attachmentID := range attachmentIDs {
		if err := q.change(ErrAttachmentGone, `UPDATE attachments SET sent = TRUE WHERE id = $1`, attachmentID); err != nil {
			return err
		}
		if _, err := q.exec(`INSERT INTO attachment_uses (attachment_id, conversation_id, seq) VALUES ($1, $2, $3)
			ON CONFLICT (attachment_id, conversation_id) DO UPDATE SET seq = excluded.seq`, attachmentID, t.ConversationID, t.Seq); err != nil {
			return err
		}
	}
	return nil
}

// dropAttachmentsOf removes the files that only this conversation holds.
func dropAttachmentsOf(q querier, id wire.ConversationID) error {
	_, err := q.exec(`DELETE FROM attachments WHERE id IN (SELECT attachment_id FROM attachment_uses WHERE conversation_id = $1)
		AND NOT EXISTS (SELECT 1 FROM attachment_uses WHERE attachment_id = attachments.id AND conversation_id <> $1)`, id)
	return err
}
