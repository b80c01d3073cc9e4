// Package document turns files into what a model can read: text, and images of a size that every provider takes.
//
// A Reader has each file parsed by a child process, which is the running program started again. This package's initialiser
// takes that process over, so a program that embeds the gateway has nothing to set up.
//
// Guarantees:
//   - With a Reader, the gateway's own process parses nothing, and holds no file whole.
//   - A child has bounded time and memory, and none of the gateway's environment. Few run at once, and owners take turns.
//   - Whatever keeps a file, or a part of it, from being read is said in its Note.
//   - A document's text cannot pass for the label of a page, slide or sheet.
package document

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	// readingTime is when a child stops and hands over what it has. At killTime it is ended.
	readingTime = 60 * time.Second
	killTime    = 75 * time.Second
	maxMemory   = 1 << 30
	// maxUnpacked bounds the XML in an office file. Above smallUnpacked, maxExpansion bounds it too.
	maxUnpacked   = 256 << 20
	smallUnpacked = 16 << 20
	maxExpansion  = 200
	maxPixels     = 128_000_000
	// Above smallText and smallImages, maxExpansion bounds what is made of a file.
	smallText   = 1 << 20
	smallImages = 16 << 20
)

// Limits bound what is made of one file. The rest is left out, with a Note.
type Limits struct {
	TextBytes, ImageBytes int
	// TextOnly leaves out pictures and scanned pages, and spends no time on them.
	TextOnly bool
}

// DefaultLimits hold about 10,000 pages of text, or 300 scanned ones.
var DefaultLimits = Limits{TextBytes: 32 << 20, ImageBytes: 128 << 20}

// forSource keeps a tiny file that repeats a row or a page from filling the database.
func (l Limits) forSource(size int) Limits {
	expanded := maxExpansion * int64(size)
	return Limits{
		TextBytes:  int(min(int64(l.TextBytes), max(smallText, expanded))),
		ImageBytes: int(min(int64(l.ImageBytes), max(smallImages, expanded))),
		TextOnly:   l.TextOnly,
	}
}

// Reading describes what was made of a file. Its content is the text, in UTF-8, followed by the bytes of each image.
type Reading struct {
	// Unreadable says that nothing was made of the file.
	Unreadable bool `json:"unreadable,omitempty"`
	// Note tells the sender why the file, or a part of it, could not be read, and what to do. It is in whole sentences.
	Note string `json:"note,omitempty"`
	// Remark is what a model should know of how the text was made.
	Remark    string  `json:"remark,omitempty"`
	TextBytes int64   `json:"textBytes,omitempty"`
	Images    []Image `json:"images,omitempty"`
	// Original says that the file itself is the content.
	Original bool `json:"original,omitempty"`
}

// Image is a picture, a part of a long one, or a scanned page.
type Image struct {
	MimeType string `json:"mimeType"`
	Size     int64  `json:"size"`
	// At is the offset in the text of the line that announces it. A lone picture has no text.
	At int64 `json:"at,omitempty"`
}

// ContentBytes is the length of the content.
func (r Reading) ContentBytes() int64 {
	size := r.TextBytes
	for _, image := range r.Images {
		size += image.Size
	}
	return size
}

// refusal is an error whose text is a Note.
type refusal string

func (r refusal) Error() string { return string(r) }

func (r refusal) reading() Reading { return Reading{Unreadable: true, Note: string(r)} }

const (
	errEmpty      refusal = "It is empty. Check the file, and send it again."
	errLocked     refusal = "It is locked with a password. Save a copy without the password, and send that."
	errNoText     refusal = "It has no text. If it holds pictures, export it as a PDF or as images, and send that."
	errOnlyImages refusal = "It has no text, and pictures and scans are not read. Save a scan with text recognition (OCR)."
	errDamaged    refusal = "It is damaged or incomplete. Save or export it again, and send the new copy."
	errTooComplex refusal = "It is too large or too complex to read within the limits of time and memory. Send a smaller part of it."
	errGivenUp    refusal = "The gateway's file reader failed on it several times, perhaps for lack of memory. Send it again later, or send a smaller part of it."
	errUnknown    refusal = "It is of a kind that cannot be read. Send a PDF, a Word, Excel, PowerPoint or OpenDocument file, text, or a JPEG or PNG image."
	errArchive    refusal = "It is an archive, which cannot be read. Unpack it, and send the files themselves."
)

func errKind(kind, instead string) refusal {
	return refusal(fmt.Sprintf("It is %s, which cannot be read. %s.", kind, instead))
}

func errUnpacksTooLarge() refusal {
	return refusal(fmt.Sprintf("It is too large: it unpacks to more than %s, or %d times its size. Send a smaller part of it.",
		humanize.IBytes(maxUnpacked), maxExpansion))
}
