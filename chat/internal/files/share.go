package files

import (
	"context"
	"crypto/hkdf"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/auth"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

const (
	// linkPrefix and a token are the path of a link for an outside agent.
	linkPrefix = "/api/files/"
	// linkGrace lets a link outlast its turn's timeout, which stands still during a wait for approval.
	linkGrace = 10 * time.Minute
)

var errNoLink = wire.Errorf(wire.CodeNotFound, "this link has expired, or its file is gone")

// Share returns attachments as an outside agent gets them, with links that work for a turn of that timeout.
// Transcripts has the text of the voice notes among them, each under a label.
func (t *Turn) Share(ctx context.Context, attachments []wire.Attachment, timeout time.Duration) (files []outside.File, transcripts string, err error) {
	var spoken []string
	for _, a := range attachments {
		if !isUpload(a) {
			files = append(files, outside.File{Name: a.Name, MimeType: a.MimeType, URL: a.URL})
			continue
		}
		file, err := t.files.Store.Attachment(ctx, a.ID)
		if store.IsNotFound(err) {
			spoken = append(spoken, labelled(a.Name, a.MimeType, "it has been deleted", ""))
			continue
		}
		if err != nil {
			return nil, "", err
		}
		link, err := t.files.link(file.ID, timeout+linkGrace)
		if err != nil {
			return nil, "", err
		}
		files = append(files, outside.File{
			Name: a.Name, MimeType: a.MimeType, URL: link, Size: file.Size,
			Open: func(ctx context.Context) (io.Reader, error) { return t.files.Store.OpenAttachment(ctx, file), nil },
			Text: func(ctx context.Context, limit int) (string, error) { return t.textOf(ctx, file, limit) },
		})
		if file.Transcript != nil {
			spoken = append(spoken, labelled(a.Name, a.MimeType, "a transcript follows", Escape(*file.Transcript)))
		}
	}
	return files, strings.Join(spoken, "\n\n"), nil
}

func (t *Turn) textOf(ctx context.Context, file store.Attachment, limit int) (string, error) {
	c, err := t.contentOf(ctx, file)
	if err != nil || c.Unreadable || c.audio || c.TextBytes == 0 {
		return "", err
	}
	c.Images = nil
	p, err := c.piece(0, agent.FileRoom{Bytes: limit, TextBytes: limit})
	description := "its text follows"
	if p.more {
		description = fmt.Sprintf("only the start of its %d bytes of text follows", c.TextBytes)
	}
	return labelled(file.Name, file.MimeType, joinSentences(c.Note, description), p.text), err
}

// key is derived from the gateway's secret, so that every node has it, and no other token can pass for a link's.
func (s *Service) key() ([]byte, error) {
	if key := s.linkKey.Load(); key != nil {
		return *key, nil
	}
	secret, err := auth.LoadSecret(s.Config)
	if err != nil {
		return nil, err
	}
	key, err := hkdf.Key(sha256.New, []byte(secret), nil, "parley file links", sha256.Size)
	if err == nil {
		s.linkKey.Store(&key)
	}
	return key, err
}

func (s *Service) link(id string, lifetime time.Duration) (string, error) {
	key, err := s.key()
	if err != nil {
		return "", err
	}
	claims := jwt.RegisteredClaims{Subject: id, ExpiresAt: jwt.NewNumericDate(time.Now().Add(lifetime))}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(key)
	return s.Config.Server().BaseURL() + linkPrefix + token, err
}

// OpenLink reads the file that a link's token names. The token is all the right that is needed.
func (s *Service) OpenLink(ctx context.Context, token string) (wire.Attachment, io.Reader, error) {
	key, err := s.key()
	if err != nil {
		return wire.Attachment{}, nil, err
	}
	var claims jwt.RegisteredClaims
	if _, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return key, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithExpirationRequired()); err != nil {
		return wire.Attachment{}, nil, errNoLink
	}
	file, err := s.Store.Attachment(ctx, claims.Subject)
	if store.IsNotFound(err) {
		err = errNoLink
	}
	if err != nil {
		return wire.Attachment{}, nil, err
	}
	return describe(file), s.Store.OpenAttachment(ctx, file), nil
}
