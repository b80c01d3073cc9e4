package document

import (
	"bytes"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/richardlehane/mscfb"

	"github.com/parley/parley/internal/panics"
)

const (
	compoundMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
	// pdfHeadBytes is how far into a file PDFium looks for the header.
	pdfHeadBytes = 1024
)

// read parses a file, and returns the Reading with the pieces of its content. An error wraps ErrUnavailable.
func read(req request, data []byte) (Reading, [][]byte, error) {
	out := &output{limits: req.Limits.forSource(len(data)), deadline: time.Now().Add(readingTime)}
	err := panics.Catch(func() error { return readByKind(req, data, out) })
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.reading(), nil, nil
	}
	if errors.Is(err, ErrUnavailable) {
		return Reading{}, nil, err
	}
	if err != nil {
		return errDamaged.reading(), nil, nil
	}
	reading, content := out.finish()
	return reading, content, nil
}

// readByKind believes a file's bytes. Its name and label only tell HTML from other text, and help to word a refusal.
func readByKind(req request, data []byte, out *output) error {
	sniffed, extension := sniff(req.Name, data)
	isText := strings.HasPrefix(sniffed, "text/")
	switch {
	case len(data) == 0:
		return errEmpty
	case sniffed == "application/pdf", (extension == ".pdf" || !isText) && hasPDFHeader(data) && sniffed != "application/zip":
		return readPDF(data, req.CacheDir, out)
	case sniffed == "application/zip":
		return readPackage(data, extension, out)
	case bytes.HasPrefix(data, []byte(compoundMagic)):
		return compoundRefusal(data)
	case imageFormat(data) != "" && out.limits.TextOnly:
		return errOnlyImages
	case imageFormat(data) != "":
		return readImage(data, out)
	case !isText && (isTar(data) || !isPlainText(data)):
		return unreadableKind(data, req.MimeType, extension, sniffed)
	case isHTML(req.MimeType, extension, sniffed):
		return readHTML(data, out)
	}
	return readText(data, out)
}

// sniff gives the media type that a file's first bytes suggest, and its name's extension.
func sniff(name string, data []byte) (sniffed, extension string) {
	sniffed, _, _ = strings.Cut(http.DetectContentType(data), ";")
	return sniffed, strings.ToLower(path.Ext(name))
}

// isTar knows an archive that is nearly all text when its files are.
func isTar(data []byte) bool {
	const magicAt = 257
	return len(data) > magicAt && bytes.HasPrefix(data[magicAt:], []byte("ustar"))
}

func hasPDFHeader(data []byte) bool {
	return bytes.Contains(data[:min(len(data), pdfHeadBytes)], []byte("%PDF-"))
}

// isHTML leaves Markdown and templates as they are, though they may start with a tag. Many web sites export HTML as ".xls".
func isHTML(label, extension, sniffed string) bool {
	if slices.Contains([]string{".md", ".markdown", ".txt", ".xml", ".svg", ".vue", ".svelte", ".jsx", ".tsx", ".php", ".tmpl"}, extension) {
		return false
	}
	return label == "text/html" || slices.Contains([]string{".html", ".htm", ".xhtml"}, extension) ||
		(sniffed == "text/html" && slices.Contains([]string{"", ".xls", ".doc", ".pdf"}, extension))
}

// compoundRefusal names a file in Microsoft's old container, which also wraps today's formats when they have a password.
func compoundRefusal(data []byte) error {
	container, err := mscfb.New(bytes.NewReader(data))
	if err != nil {
		return errOldOffice
	}
	for _, entry := range container.File {
		if len(entry.Path) > 0 {
			continue
		}
		switch entry.Name {
		case "EncryptedPackage":
			return errLocked
		case "WordDocument":
			return errKind("in Word's old .doc format", "Save it as .docx or PDF, and send that")
		case "Workbook", "Book":
			return errKind("in Excel's old .xls format", "Save it as .xlsx or CSV, and send that")
		case "PowerPoint Document":
			return errKind("in PowerPoint's old .ppt format", "Save it as .pptx or PDF, and send that")
		}
	}
	return errOldOffice
}

var errOldOffice = errKind("in an old Microsoft format such as .doc, .xls or .msg", "Save it as .docx, .xlsx, .pptx or PDF, and send that")

func unreadableKind(data []byte, label, extension, sniffed string) error {
	brand := ""
	if len(data) >= 12 && string(data[4:8]) == "ftyp" {
		brand = string(data[8:12])
	}
	switch {
	case slices.Contains([]string{"heic", "heix", "hevc", "mif1", "msf1"}, brand):
		return errKind("a HEIC image", "Export it as JPEG or PNG, and send that")
	case brand == "avif" || brand == "avis":
		return errKind("an AVIF image", "Export it as JPEG or PNG, and send that")
	case brand == "M4A ", extension == ".mp3":
		return errKind("audio that came without its media type", "Send it again as audio/mp4 or audio/mpeg")
	case strings.HasPrefix(sniffed, "video/"), strings.HasPrefix(label, "video/"):
		return errKind("a video", "Send a screenshot, or describe it")
	case sniffed == "application/x-gzip", sniffed == "application/x-rar-compressed", extension == ".7z", extension == ".tar", isTar(data):
		return errArchive
	case slices.Contains(packageExtensions, extension), slices.Contains([]string{".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp"}, extension):
		return errDamaged
	case slices.Contains([]string{".txt", ".csv", ".tsv"}, extension):
		return errKind("text in an unknown encoding", "Save it as UTF-8, and send that")
	}
	return errUnknown
}
