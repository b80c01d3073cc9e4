package document

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// labelStart matches the start of a line that imitates a label.
var labelStart = sync.OnceValue(func() *regexp.Regexp {
	const (
		lineStart = `(?:^|[\r\f\v\x{85}\x{2028}\x{2029}])`
		blank     = `[\pZ\p{Cf}\p{Cc}]*`
		names     = `(?:page|slide|sheet|part|header|footer|footnotes|endnotes|comments|speaker notes|text boxes)\b`
	)
	return regexp.MustCompile(`(?im)(` + lineStart + blank + `)(\[` + blank + names + `)`)
})

// output collects what is made of a file, within the limits.
type output struct {
	limits   Limits
	deadline time.Time

	text       []byte
	images     []Image
	imageData  [][]byte
	imageBytes int
	notes      []string
	remark     string
	// hasContent says that there is more than labels and the places of pictures, and stopped that a limit was reached.
	hasContent, stopped bool
	// section is the last label, which tells the sender how far the reading came.
	section string
}

// full reports whether the reading must stop. Ask it only when there is more to read.
func (o *output) full() bool {
	o.stopped = o.stopped || len(o.text) > o.limits.TextBytes || time.Now().After(o.deadline)
	return o.stopped
}

// label starts a page, a slide, a sheet or another section.
func (o *output) label(format string, args ...any) {
	if o.full() {
		return
	}
	o.section = fmt.Sprintf(format, args...)
	o.gap()
	o.text = fmt.Appendf(o.text, "[%s]\n", o.section)
}

// gap ends the text with an empty line.
func (o *output) gap() {
	if len(o.text) > 0 && !bytes.HasSuffix(o.text, []byte("\n\n")) {
		o.text = append(o.text, '\n')
	}
}

// lines adds a document's own text. An empty line stands for any number of them.
func (o *output) lines(lines ...string) {
	for _, line := range lines {
		line = strings.TrimRight(line, " \t\n")
		if line == "" {
			o.gap()
			continue
		}
		if strings.Contains(line, "[") {
			line = labelStart().ReplaceAllString(line, `$1\$2`)
		}
		o.verbatim(line + "\n")
	}
}

// labelled adds a section, unless it is blank.
func (o *output) labelled(label string, lines []string) {
	if strings.TrimSpace(strings.Join(lines, "")) != "" {
		o.label("%s", label)
		o.lines(lines...)
	}
}

// verbatim adds text of a file that has no labels. A database cannot hold NUL.
func (o *output) verbatim(text string) {
	if o.stopped {
		return
	}
	if room := max(o.limits.TextBytes-len(o.text), 0); len(text) > room {
		text = text[:room]
		o.stopped = true
	}
	o.text = append(o.text, strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")...)
	o.hasContent = o.hasContent || (strings.TrimSpace(text) != "" && !strings.HasPrefix(text, pictureStart))
}

// image adds a picture under a label, which is empty for a lone one.
func (o *output) image(label, mimeType string, data []byte) {
	o.stopped = o.full() || o.imageBytes+len(data) > o.limits.ImageBytes
	if o.stopped {
		return
	}
	o.gap()
	o.images = append(o.images, Image{MimeType: mimeType, Size: int64(len(data)), At: int64(len(o.text))})
	o.imageData = append(o.imageData, data)
	o.imageBytes += len(data)
	o.hasContent = true
	if label != "" {
		o.label("%s", label)
	}
}

func (o *output) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(o.notes, note) {
		o.notes = append(o.notes, note)
	}
}

func (o *output) finish() (Reading, [][]byte) {
	switch {
	case !o.hasContent && o.stopped:
		return errTooComplex.reading(), nil
	case !o.hasContent && o.limits.TextOnly:
		return errOnlyImages.reading(), nil
	case !o.hasContent:
		return errNoText.reading(), nil
	case o.stopped && strings.HasPrefix(o.section, "Page "):
		page, _, _ := strings.Cut(strings.ToLower(o.section), ",")
		o.note("It is too long to read whole: the reading stopped at %s. Send the rest as a file of its own.", page)
	case o.stopped:
		o.note("It is too long to read whole, so its end was left out. Send the rest as a file of its own.")
	}
	reading := Reading{Note: strings.Join(o.notes, " "), Remark: o.remark, TextBytes: int64(len(o.text)), Images: o.images}
	return reading, append([][]byte{o.text}, o.imageData...)
}

var cellEscaper = strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>", "\r", "<br>")

// tableRow is one line, whatever its cells hold. It is empty if they all are.
func tableRow(cells []string) string {
	escaped := make([]string, len(cells))
	used := 0
	for i, cell := range cells {
		escaped[i] = cellEscaper.Replace(strings.TrimSpace(cell))
		if escaped[i] != "" {
			used = i + 1
		}
	}
	if used == 0 {
		return ""
	}
	return "| " + strings.Join(escaped[:used], " | ") + " |"
}
