package acp

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"path"
	"strings"
)

const (
	noticeUnreadable = "The agent sent a file that could not be read."
	maxLinkRunes     = 2000
)

// content has the fields of every kind of content block.
type content struct {
	Type, Text, Data, MimeType, URI, Name, Title string
	Resource                                     struct{ URI, MimeType, Text, Blob string }
}

func (r *reply) showContent(c content) error {
	switch c.Type {
	case "text":
		return r.host.Text(c.Text)
	case "image", "audio":
		if c.Data == "" && c.URI != "" {
			return r.showLink(c)
		}
		return r.showEncodedFile(fileName(c.URI), c.MimeType, c.Data)
	case "resource":
		file := c.Resource
		if file.Blob != "" {
			return r.showEncodedFile(fileName(file.URI), file.MimeType, file.Blob)
		}
		return r.host.File(r.ctx, fileName(file.URI), cmp.Or(file.MimeType, "text/plain"), []byte(file.Text))
	case "resource_link":
		return r.showLink(c)
	}
	return nil
}

func (r *reply) showEncodedFile(name, mimeType, encoded string) error {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil || len(data) == 0 {
		return r.host.Notice(noticeUnreadable)
	}
	return r.host.File(r.ctx, name, mimeType, data)
}

// showLink only names what a link leads to. To follow it would let the agent send out whatever the gateway can read or reach.
func (r *reply) showLink(c content) error {
	text := oneLine(c.URI, maxLinkRunes)
	if name := cmp.Or(c.Title, c.Name); name != "" && name != c.URI {
		text = oneLine(name, maxLinkRunes) + ": " + text
	}
	r.host.Paragraph()
	defer r.host.Paragraph()
	return r.host.Text(text)
}

// fileName is empty if the URI has no path.
func fileName(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || strings.Trim(parsed.Path, "/") == "" {
		return ""
	}
	return path.Base(parsed.Path)
}
