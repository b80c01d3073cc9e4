package provider

import (
	"bytes"
	"io"
	"net/http"
)

// Image is a picture shown to the model. Read it through Reader.
type Image struct {
	MimeType string `json:"mimeType"`
	// Data is nil for an image that stays in storage until it is read.
	Data []byte `json:"data"`

	size int
	open func() io.Reader
}

// StoredImage is an image of size bytes, which open reads from its start each time.
func StoredImage(mimeType string, size int, open func() io.Reader) Image {
	return Image{MimeType: mimeType, size: size, open: open}
}

// Len is the number of the image's bytes.
func (i Image) Len() int {
	if i.open != nil {
		return i.size
	}
	return len(i.Data)
}

// Reader reads the image from its start.
func (i Image) Reader() io.Reader {
	if i.open != nil {
		return i.open()
	}
	return bytes.NewReader(i.Data)
}

// ImageOf reports whether data, or its first 512 bytes, is an image of a kind that both providers take.
// It believes the bytes and no label, since a provider refuses an image whose label is wrong.
func ImageOf(data []byte) (Image, bool) {
	switch mimeType := http.DetectContentType(data); mimeType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return Image{MimeType: mimeType, Data: data}, true
	}
	return Image{}, false
}
