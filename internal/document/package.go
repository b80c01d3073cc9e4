package document

import (
	"archive/zip"
	"bytes"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxColumns is Excel's. It bounds the cells that a span or a repeat stands for.
const maxColumns = 16384

var packageExtensions = []string{".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp"}

// officePackage is a ZIP file of XML parts. It keeps the first error, so that a walk through the parts need not check each.
type officePackage struct {
	// parts are under their names in lower case.
	parts map[string]*zip.File
	err   error
}

func readPackage(data []byte, extension string, out *output) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	p := &officePackage{parts: map[string]*zip.File{}}
	// Package zip refuses a part that is longer than it claims to be.
	var unpacked uint64
	locked := false
	for _, part := range archive.File {
		p.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
		unpacked += min(part.UncompressedSize64, maxUnpacked+1)
		locked = locked || part.Flags&1 != 0
	}
	isOpenDocument := p.has("META-INF/manifest.xml") || (p.has("mimetype") && p.has("content.xml"))
	switch {
	case extension == ".pages", extension == ".numbers", extension == ".key":
		return errKind("in one of Apple's own formats", "Export it as PDF, .docx, .xlsx or .pptx, and send that")
	case !isOpenDocument && p.mainPart() == "" && !slices.Contains(packageExtensions, extension):
		return errArchive
	case locked:
		return errLocked
	case unpacked > min(max(smallUnpacked, maxExpansion*uint64(len(data))), maxUnpacked):
		return errUnpacksTooLarge()
	case isOpenDocument:
		readOpenDocument(p, out)
		return p.err
	}
	switch main := p.mainPart(); {
	case strings.HasSuffix(main, ".bin"):
		return errKind("in Excel's binary .xlsb format", "Save it as .xlsx or CSV, and send that")
	case strings.HasPrefix(main, "xl/"):
		return readWorkbook(data, p, out)
	case strings.HasPrefix(main, "word/"):
		readWord(p, main, out)
	case strings.HasPrefix(main, "ppt/"):
		readSlides(p, main, out)
	case main == "":
		return errDamaged
	default:
		return errUnknown
	}
	return p.err
}

// mainPart is empty if the file is not of Microsoft Office.
func (p *officePackage) mainPart() string {
	for _, name := range []string{"word/document.xml", "xl/workbook.xml", "ppt/presentation.xml"} {
		if p.has(name) {
			return name
		}
	}
	if main := p.relations("").ofType("officeDocument"); len(main) > 0 {
		return main[0]
	}
	return ""
}

func (p *officePackage) has(name string) bool { return p.parts[strings.ToLower(name)] != nil }

func (p *officePackage) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// bytes returns nil for a part that is missing or broken.
func (p *officePackage) bytes(name string) []byte {
	part := p.parts[strings.ToLower(name)]
	if part == nil {
		return nil
	}
	if part.UncompressedSize64 > maxUnpacked {
		p.fail(errUnpacksTooLarge())
		return nil
	}
	content, err := part.Open()
	if err != nil {
		p.fail(err)
		return nil
	}
	defer content.Close()
	data := bytes.NewBuffer(make([]byte, 0, part.UncompressedSize64+bytes.MinRead))
	if _, err := data.ReadFrom(content); err != nil {
		p.fail(err)
		return nil
	}
	return data.Bytes()
}

// xml returns an element with no content for a part that is missing or broken.
func (p *officePackage) xml(name string) *etree.Element {
	document := etree.NewDocument()
	// A part is in UTF-8, or in UTF-16 with a byte order mark.
	document.ReadSettings.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	_, err := document.ReadFrom(transform.NewReader(bytes.NewReader(p.bytes(name)), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		p.fail(err)
	}
	if err != nil || document.Root() == nil {
		return etree.NewElement("missing")
	}
	return document.Root()
}

// relation leads from one part to another, or to a web address.
type relation struct{ id, kind, target string }

type relations []relation

func (p *officePackage) relations(from string) (all relations) {
	folder, file := path.Split(from)
	for _, e := range p.xml(folder + "_rels/" + file + ".rels").ChildElements() {
		target := attribute(e, "Target")
		switch {
		case attribute(e, "TargetMode") == "External":
		case strings.HasPrefix(target, "/"):
			target = target[1:]
		default:
			target = path.Join(folder, target)
		}
		all = append(all, relation{id: attribute(e, "Id"), kind: path.Base(attribute(e, "Type")), target: target})
	}
	return all
}

func (all relations) ofType(kind string) (targets []string) {
	for _, r := range all {
		if r.kind == kind {
			targets = append(targets, r.target)
		}
	}
	return targets
}

// target follows the element's attribute of that name. Only one with a namespace is meant: a slide also has a plain "id".
func (all relations) target(e *etree.Element, key string) string {
	for _, a := range e.Attr {
		if a.Key != key || a.Space == "" {
			continue
		}
		if i := slices.IndexFunc(all, func(r relation) bool { return r.id == a.Value }); i >= 0 {
			return all[i].target
		}
	}
	return ""
}

// attribute ignores namespaces, whose prefixes each program chooses. The element may be nil.
func attribute(e *etree.Element, key string) string {
	if e == nil {
		return ""
	}
	return e.SelectAttrValue(key, "")
}

// child follows a path of tags, and returns nil where it ends early.
func child(e *etree.Element, tags ...string) *etree.Element {
	for _, tag := range tags {
		if e == nil {
			return nil
		}
		e = e.SelectElement(tag)
	}
	return e
}

// descendants are those with the tag, in the document's order, without the ones inside them. The element may be nil.
func descendants(e *etree.Element, tag string) (found []*etree.Element) {
	if e == nil {
		return nil
	}
	for _, c := range e.ChildElements() {
		if c.Tag == tag {
			found = append(found, c)
		} else {
			found = append(found, descendants(c, tag)...)
		}
	}
	return found
}

// numberIn returns the number in text, within 0 and limit, or missing if there is none.
func numberIn(text string, missing, limit int) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		return missing
	}
	return min(max(n, 0), limit)
}

// spannedCells are the empty cells after one that spans columns, which keep the later ones under their headings.
func spannedCells(span string) []string {
	return make([]string, max(numberIn(span, 1, maxColumns)-1, 0))
}

func comment(author, text string) string {
	if author == "" {
		return text
	}
	return author + ": " + text
}

const pictureStart = "(a picture, not shown"

// picture stands for one that a model is not shown.
func picture(description string) string {
	if description == "" {
		return pictureStart + ")"
	}
	return pictureStart + ": " + strings.Join(strings.Fields(description), " ") + ")"
}

func link(text, address string) string {
	if !strings.Contains(address, ":") || strings.Contains(address, strings.TrimSpace(text)) {
		return text
	}
	return text + " (" + address + ")"
}

const changesRemark = "it has tracked changes, and is shown as if all were accepted"
