// Package files keeps the files that come with messages, and shows them to models.
//
// Guarantees:
//   - A message can carry only a file that its own sender, or its own channel, uploaded.
//   - What a message says of an upload is replaced by what is stored, and a file's first bytes count for more than its label.
//   - A link is never fetched. One that the gateway makes opens one file, for a limited time.
//   - A file is read once, by package document, and what that gave is stored with it.
//   - A model is told of whatever it is not shown of a file, and can read on, but only in its own conversation's files.
//   - Neither a file's text nor its name can pass for a label.
package files

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/bytesize"
	"github.com/parley/parley/internal/document"
	"github.com/parley/parley/internal/periodic"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

const (
	// urlPrefix and an ID are the URL of an uploaded file.
	urlPrefix = "/api/attachments/"
	// An upload that no message carries is kept for unsentLifetime, and an owner may have maxUnsent of them.
	unsentLifetime = time.Hour
	maxUnsent      = 200
	sniffBytes     = 512
	maxFieldBytes  = 1024
	maxURLBytes    = 4096
	// uploadMemory is for the piece of a file that is on its way to the database.
	uploadMemory = 512 << 10
)

// ErrNoUpload refuses an attachment that names no upload of its sender's.
var ErrNoUpload = wire.Errorf(wire.CodeInvalidRequest, "an attachment needs an HTTPS url, or the id of a file that you uploaded within the last hour")

// Readers says whether access rules keep a user from a file.
type Readers interface {
	CheckFileReadable(ctx context.Context, who auth.Principal, fileID string) error
}

// Transcriber turns a voice note into text.
type Transcriber interface {
	Transcribe(ctx context.Context, fileName string, audio io.Reader) (string, error)
}

// Memory is the node's memory budget.
type Memory interface {
	HoldMemory(ctx context.Context, owner string, bytes int) (release func(), err error)
}

// Service stores uploads, and decides who may read them. It is safe for concurrent use.
type Service struct {
	Config      config.Config
	Store       *store.Store
	Readers     Readers
	Transcriber Transcriber
	Documents   *document.Reader
	Memory      Memory
	Logger      *slog.Logger

	// linkKey signs links. It is nil until the first one is made or opened.
	linkKey atomic.Pointer[[]byte]
}

// Owner is whose messages may carry a file: the channel's if one is named, and else the user's.
type Owner struct {
	Tenant  string
	UserID  wire.UserID
	Channel string
}

func (o Owner) key() string {
	if o.Channel != "" {
		return text.JoinKey("channel", o.Tenant, o.Channel)
	}
	return text.JoinKey("user", o.Tenant, string(o.UserID))
}

// Save stores a file, and returns what a message of the owner's must carry to show it to the model.
// The media type may be empty. An error from reading data is returned as it is.
func (s *Service) Save(ctx context.Context, owner Owner, name, mimeType string, data io.Reader) (wire.Attachment, error) {
	return s.save(ctx, owner, name, mimeType, "", data)
}

// SaveOnce is Save for a caller that sends its files again with each message. It finds the copy that is stored, and with it its reading.
func (s *Service) SaveOnce(ctx context.Context, owner Owner, name, mimeType string, open func() io.Reader) (wire.Attachment, error) {
	hash := sha256.New()
	if _, err := io.Copy(hash, io.MultiReader(strings.NewReader(text.JoinKey(owner.key(), name, mimeType, "")), open())); err != nil {
		return wire.Attachment{}, err
	}
	digest := hex.EncodeToString(hash.Sum(nil))
	file, err := s.Store.AttachmentWithDigest(ctx, digest)
	if store.IsNotFound(err) {
		return s.save(ctx, owner, name, mimeType, digest, open())
	}
	return describe(file), err
}

func (s *Service) save(ctx context.Context, owner Owner, name, mimeType, digest string, data io.Reader) (wire.Attachment, error) {
	if err := wire.CheckLabel("an attachment's name", name, maxFieldBytes); err != nil {
		return wire.Attachment{}, err
	}
	release, err := s.Memory.HoldMemory(ctx, owner.key(), uploadMemory)
	if err != nil {
		return wire.Attachment{}, err
	}
	defer release()
	limit := s.Config.Limits().AttachmentBytes
	content := bufio.NewReader(http.MaxBytesReader(nil, io.NopCloser(data), int64(limit)))
	head, _ := content.Peek(sniffBytes) // MaxBytesReader repeats an error on the next read.
	file := store.Attachment{Owner: owner.key(), Name: name, Digest: digest}
	file.MimeType, file.Kind = classify(mimeType, head)

	file, err = s.Store.SaveAttachment(ctx, file, content, maxUnsent)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge:
		return wire.Attachment{}, wire.Errorf(wire.CodeTooLarge, "the file is over the limit of %s (limits.attachment_bytes): send a smaller one, or a part of it", bytesize.Limit(limit))
	case errors.Is(err, store.ErrTooManyUnsent):
		return wire.Attachment{}, wire.Errorf(wire.CodeRateLimited, "you are at the limit of %d uploads that no message carries: send them, or wait an hour", maxUnsent)
	case err != nil:
		return wire.Attachment{}, err
	}
	return describe(file), nil
}

func classify(label string, head []byte) (mimeType string, kind store.AttachmentKind) {
	if image, ok := provider.ImageOf(head); ok {
		return image.MimeType, store.AttachmentImage
	}
	sniffed, _, _ := mime.ParseMediaType(http.DetectContentType(head))
	if strings.HasPrefix(sniffed, "audio/") && !bytes.ContainsFunc(head, isBinary) {
		// Such a signature may be three letters, as in a CSV that begins with ID3.
		sniffed = "text/plain"
	}
	mimeType, _, err := mime.ParseMediaType(label)
	isText := strings.HasPrefix(sniffed, "text/")
	// A system's table of types may call text audio, as it does go.mod and playlists. The usual types of recordings are believed.
	mislabelled := isText && isAudio(mimeType) && audioExtensions[mimeType] == ""
	if err != nil || len(mimeType) > maxFieldBytes || mimeType == "application/octet-stream" || mislabelled {
		mimeType = sniffed
	}
	switch {
	case isAudio(mimeType):
		return mimeType, store.AttachmentAudio
	case isText:
		return mimeType, store.AttachmentText
	}
	return mimeType, store.AttachmentOther
}

func isAudio(mimeType string) bool {
	return strings.HasPrefix(mimeType, "audio/") || mimeType == "application/ogg"
}

func isBinary(r rune) bool { return r < ' ' && !unicode.IsSpace(r) }

func describe(file store.Attachment) wire.Attachment {
	return wire.Attachment{ID: file.ID, Name: file.Name, MimeType: file.MimeType, URL: urlPrefix + file.ID, SizeBytes: file.Size}
}

// isUpload tells a stored file, which its ID alone may name, from a link.
func isUpload(a wire.Attachment) bool {
	return a.ID != "" && (a.URL == "" || a.URL == urlPrefix+a.ID)
}

// CheckLink refuses an attachment that is a malformed link. It leaves uploads to Resolve.
func CheckLink(a wire.Attachment, limits config.Limits) error {
	if isUpload(a) {
		return nil
	}
	if err := wire.CheckLabel("an attachment's name", a.Name, maxFieldBytes); err != nil {
		return err
	}
	link, err := url.Parse(a.URL)
	switch {
	case len(a.ID) > maxFieldBytes || len(a.MimeType) > maxFieldBytes:
		return wire.Errorf(wire.CodeInvalidRequest, "an attachment's id or mimeType is over the limit of %d bytes", maxFieldBytes)
	case a.SizeBytes < 0 || a.SizeBytes > int64(limits.AttachmentBytes):
		return wire.Errorf(wire.CodeInvalidRequest, "an attachment's size must be within the limit of %s (limits.attachment_bytes)", bytesize.Limit(limits.AttachmentBytes))
	case err != nil || link.Scheme != "https" || link.Hostname() == "" || link.User != nil || len(a.URL) > maxURLBytes:
		return wire.Errorf(wire.CodeInvalidRequest, "an attachment's url must be an HTTPS URL of at most %d bytes, without credentials", maxURLBytes)
	}
	return nil
}

// Resolve returns a message's attachments with each upload described as it is stored, and the IDs of those uploads.
// It refuses with ErrNoUpload.
func (s *Service) Resolve(ctx context.Context, owner Owner, attachments []wire.Attachment) (resolved []wire.Attachment, uploadIDs []string, err error) {
	resolved = slices.Clone(attachments)
	for i, a := range resolved {
		if !isUpload(a) {
			continue
		}
		file, err := s.owned(ctx, owner, a.ID)
		if err != nil {
			return nil, nil, err
		}
		resolved[i] = describe(file)
		uploadIDs = append(uploadIDs, file.ID)
	}
	return resolved, uploadIDs, nil
}

func (s *Service) owned(ctx context.Context, owner Owner, id string) (store.Attachment, error) {
	file, err := s.Store.Attachment(ctx, text.Storable(id))
	if store.IsNotFound(err) || (err == nil && file.Owner != owner.key()) {
		err = ErrNoUpload
	}
	return file, err
}

// Open reads a file that the user uploaded, or that is in one of their conversations. Any other is not found.
func (s *Service) Open(ctx context.Context, who auth.Principal, id string) (wire.Attachment, io.Reader, error) {
	owner := Owner{Tenant: who.Tenant, UserID: who.UserID}
	file, err := s.Store.ReadableAttachment(ctx, text.Storable(id), owner.key(), who.UserID)
	if store.IsNotFound(err) {
		return wire.Attachment{}, nil, wire.Errorf(wire.CodeNotFound, "there is no such attachment")
	}
	if err != nil {
		return wire.Attachment{}, nil, err
	}
	if err := s.Readers.CheckFileReadable(ctx, who, file.ID); err != nil {
		return wire.Attachment{}, nil, err
	}
	return describe(file), s.Store.OpenAttachment(ctx, file), nil
}

// Run deletes the uploads that no message has carried in time, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	periodic.Run(ctx, unsentLifetime/6, nil, func() {
		if err := s.Store.DropUnsentAttachments(ctx, unsentLifetime); err != nil && ctx.Err() == nil {
			s.Logger.Warn("could not clear away unsent uploads", "event", "attachment.sweep", "error", err)
		}
	})
}
