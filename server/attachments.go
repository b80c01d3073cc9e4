package server

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/parley/parley/server/internal/payload"
	"github.com/parley/parley/server/internal/sink"
	"github.com/parley/parley/server/rest"
	"github.com/parley/parley/wire"
)

// downloadMemory is for the piece of a file that is on its way to a client.
const downloadMemory = 512 << 10

// UploadAttachment stores the body, or the first file of a form, and says what an agent will get of it.
// It serves POST /api/attachments.
func (s *Server) UploadAttachment(c echo.Context, params rest.UploadAttachmentParams) error {
	req := c.Request()
	name := params.Name
	label := req.Header.Get(echo.HeaderContentType)
	data := io.Reader(req.Body)
	if form, err := req.MultipartReader(); err == nil {
		part, err := firstFile(form)
		if err != nil {
			return wire.Errorf(wire.CodeInvalidRequest, "the form has no part with a filename")
		}
		name = cmp.Or(name, part.FileName())
		label = part.Header.Get(echo.HeaderContentType)
		data = part
	} else if label == echo.MIMEApplicationForm {
		// curl gives any body this label.
		label = ""
	}
	if name == "" {
		return wire.Errorf(wire.CodeInvalidRequest, "give the file's name as ?name=, or send it in a multipart form")
	}
	file, err := s.deps.Chat.Upload(req.Context(), caller(c), name, label, data)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return wire.Errorf(wire.CodeInvalidRequest, "the file did not arrive whole")
	}
	if err != nil {
		return err
	}
	report, err := s.deps.Chat.InspectUpload(req.Context(), caller(c), file.ID)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, rest.Upload{
		ID: file.ID, Name: file.Name, MimeType: file.MimeType, URL: file.URL, SizeBytes: file.SizeBytes, Readable: report.Readable, Note: report.Note,
	})
}

func firstFile(form *multipart.Reader) (*multipart.Part, error) {
	for {
		part, err := form.NextRawPart()
		if err != nil || part.FileName() != "" {
			return part, err
		}
	}
}

// DownloadAttachment serves a file so that no browser runs it, whatever it holds.
// It serves GET /api/attachments/{id}.
func (s *Server) DownloadAttachment(c echo.Context, id string) error {
	if err := s.holdMemory(c, payload.Transferring, downloadMemory); err != nil {
		return err
	}
	file, data, err := s.deps.Chat.OpenAttachment(c.Request().Context(), caller(c), id)
	if err != nil {
		return err
	}
	return serveFile(c, file, data)
}

// DownloadLinkedFile serves a file to whoever has the link that an outside agent was given.
// It serves GET /api/files/{token}.
func (s *Server) DownloadLinkedFile(c echo.Context, token string) error {
	ctx := c.Request().Context()
	file, data, err := s.deps.Chat.OpenFileLink(ctx, token)
	if err != nil {
		return err
	}
	release, err := s.deps.Chat.HoldMemory(ctx, payload.Transferring.Of(file.ID), downloadMemory)
	if err != nil {
		return err
	}
	defer release()
	return serveFile(c, file, data)
}

func serveFile(c echo.Context, file wire.Attachment, data io.Reader) error {
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp", "audio/ogg", "audio/mpeg"}, file.MimeType) {
		file.MimeType = echo.MIMEOctetStream
	}
	res := c.Response()
	res.Header().Set(echo.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	res.Header().Set(echo.HeaderContentSecurityPolicy, "default-src 'none'; sandbox")
	res.Header().Set(echo.HeaderContentLength, strconv.FormatInt(file.SizeBytes, 10))
	// A slow line gets as long as it keeps moving.
	res.After(func() { sink.ExtendWriteDeadline(res) })
	return c.Stream(http.StatusOK, file.MimeType, data)
}
