package folder

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/parley/parley/internal/document"
	"github.com/parley/parley/internal/passage"
)

const (
	maxTextBytes = 16 << 20
	// A longer text is decoded in a child process, as every other kind of file is.
	maxQuickBytes = 1 << 20
	// clockTick is longer than a step of the clock that stamps files. Two writes within one step get the same stamp.
	clockTick = 20 * time.Millisecond
	// owner makes all folders together count as one person, beside those who upload files.
	owner = "knowledge"
)

var (
	markdownExtensions = strings.Fields(".md .markdown .mdx .mdown .mkd .qmd .rmd")
	htmlExtensions     = strings.Fields(".html .htm .xhtml")
	tableExtensions    = strings.Fields(".csv .tsv")
	textExtensions     = strings.Fields(".md .markdown .mdx .txt .rst .csv .tsv")
)

// ErrChanged says that a file is no longer the one that was listed.
var ErrChanged = errors.New("it changed while it was being read")

// Content is what was made of a file.
type Content struct {
	// Digest stands for the file's bytes. It is empty if they could not be read, which may pass while the file stays as it is.
	Digest string
	// Text is empty if the file could not be read.
	Text   string
	Format passage.Format
	// Problem says why the file, or a part of it, was not read.
	Problem string
}

// IsQuick reports whether a file is likely to be read without a child process.
func (f File) IsQuick() bool {
	return f.Size <= maxQuickBytes && slices.Contains(textExtensions, extensionOf(f.Path))
}

// Read returns a file's text, or only its Digest if that is the known one. A file that cannot be read is no error.
// An error is ErrChanged or that of ctx.
func (f *Folder) Read(ctx context.Context, documents *document.Reader, file File, knownDigest string) (Content, error) {
	// Without O_NONBLOCK, a pipe that has taken the file's place would wait for a writer.
	opened, err := f.root.OpenFile(file.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return f.outcome(ctx, file, Content{}, err)
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil || !info.Mode().IsRegular() || stampOf(info) != file.Stamp {
		return Content{}, ErrChanged
	}
	awaitNextTick(info)
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(opened, 0, file.Size)); err != nil {
		return f.outcome(ctx, file, Content{}, err)
	}
	content := Content{Digest: hex.EncodeToString(hash.Sum(nil))}
	if content.Digest != knownDigest {
		err = content.extract(ctx, documents, file, opened)
	}
	return f.outcome(ctx, file, content, err)
}

// awaitNextTick makes sure that any write after the reading changes the file's stamp.
func awaitNextTick(info fs.FileInfo) {
	if _, changed := identity(info); time.Since(changed).Abs() < clockTick {
		time.Sleep(clockTick)
	}
}

func (f *Folder) outcome(ctx context.Context, file File, content Content, err error) (Content, error) {
	switch {
	case ctx.Err() != nil:
		return Content{}, ctx.Err()
	case !f.Unchanged(file.Path, file.Stamp):
		return Content{}, ErrChanged
	case errors.Is(err, document.ErrUnavailable):
		return Content{Problem: "The gateway's file reader did not run."}, nil
	case err != nil:
		return Content{Problem: cannotOpen(err)}, nil
	}
	return content, nil
}

func (c *Content) extract(ctx context.Context, documents *document.Reader, file File, data io.ReaderAt) error {
	name := path.Base(file.Path)
	head := make([]byte, min(file.Size, maxQuickBytes))
	if _, err := io.ReadFull(io.NewSectionReader(data, 0, file.Size), head); err != nil {
		return err
	}
	text, isText := document.PlainText(name, head)
	switch {
	case slices.Contains(markdownExtensions, extensionOf(name)):
		c.Format = passage.Markdown
	case slices.Contains(htmlExtensions, extensionOf(name)):
		c.Format = passage.Converted
	case slices.Contains(tableExtensions, extensionOf(name)):
		c.Format = passage.Table
	case !isText && !slices.Contains(textExtensions, extensionOf(name)):
		c.Format = passage.Extracted
	}
	if isText && file.Size <= maxQuickBytes {
		c.setText(text)
		return nil
	}
	place, err := documents.Enter(ctx, owner)
	if err != nil {
		return err
	}
	defer place.Leave()
	whole := document.File{Name: name, Size: file.Size, Data: io.NewSectionReader(data, 0, file.Size)}
	return place.Read(ctx, whole, document.Limits{TextBytes: maxTextBytes, TextOnly: true}, func(reading document.Reading, content io.Reader) error {
		c.Problem = withoutSending(reading.Note)
		if reading.Unreadable {
			return nil
		}
		if reading.Original {
			content = io.NewSectionReader(data, 0, file.Size)
		}
		var text strings.Builder
		_, err := io.CopyN(&text, content, reading.TextBytes)
		c.setText(strings.ToValidUTF8(text.String(), ""))
		return err
	})
}

func (c *Content) setText(text string) {
	if strings.TrimSpace(text) == "" {
		c.Problem = "It is empty."
		return
	}
	c.Text = text
}

// withoutSending rewords a note that was written for someone who has uploaded the file.
func withoutSending(note string) string {
	note = strings.NewReplacer(", and send that", "", ", and send the new copy", "").Replace(note)
	sentences := slices.DeleteFunc(strings.SplitAfter(note, ". "), func(s string) bool { return strings.Contains(strings.ToLower(s), "send ") })
	return strings.TrimSpace(strings.Join(sentences, ""))
}
