// Package samples builds the files that tests send, so that none is committed.
package samples

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// Picture is white, with a red top left quarter.
func Picture(width, height int) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(picture, image.Rect(0, 0, width/2, height/2), image.NewUniform(color.RGBA{R: 255, A: 255}), image.Point{}, draw.Src)
	return picture
}

// PNG is a Picture.
func PNG(width, height int) []byte { return encodePNG(Picture(width, height), png.BestSpeed) }

// Noise is a square PNG of about that many bytes, which no compression makes smaller.
func Noise(size int) []byte {
	side := 1
	for 4*side*side < size {
		side++
	}
	picture := image.NewNRGBA(image.Rect(0, 0, side, side))
	_, err := rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	check(err)
	return encodePNG(picture, png.NoCompression)
}

func encodePNG(picture image.Image, level png.CompressionLevel) []byte {
	var file bytes.Buffer
	check((&png.Encoder{CompressionLevel: level}).Encode(&file, picture))
	return file.Bytes()
}

// JPEG is a Picture as a camera stores it, with an EXIF orientation from 1 to 8.
func JPEG(width, height int, orientation byte) []byte {
	var file bytes.Buffer
	check(jpeg.Encode(&file, Picture(width, height), nil))
	exif := "Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08" + "\x00\x01" + "\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(orientation) + "\x00\x00" + "\x00\x00\x00\x00"
	segment := binary.BigEndian.AppendUint16([]byte("\xff\xe1"), uint16(len(exif)+2))
	return slices.Concat(file.Bytes()[:2], segment, []byte(exif), file.Bytes()[2:])
}

// Zip packs files under their names.
func Zip(files map[string]string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		part, err := archive.Create(name)
		check(err)
		_, err = part.Write([]byte(files[name]))
		check(err)
	}
	check(archive.Close())
	return file.Bytes()
}

// Paragraph is Word's XML for one.
func Paragraph(text string) string { return "<w:p><w:r><w:t>" + text + "</w:t></w:r></w:p>" }

// DOCX has the XML of a body. Each further part is under its kind of relation, such as "footnotes".
func DOCX(body string, parts map[string]string) []byte {
	const namespaces = ` xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"`
	files := map[string]string{"word/document.xml": "<w:document" + namespaces + "><w:body>" + body + "</w:body></w:document>"}
	targets := map[string]string{}
	for kind, content := range parts {
		files["word/"+kind+".xml"] = "<w:part" + namespaces + ">" + content + "</w:part>"
		targets[kind] = kind + ".xml"
	}
	files["word/_rels/document.xml.rels"] = Relations(targets)
	return Zip(files)
}

// Relations is a part that leads to each target. Its key is both the relation's ID and its kind.
func Relations(targets map[string]string) string {
	var all strings.Builder
	for kind, target := range targets {
		fmt.Fprintf(&all, `<Relationship Id=%q Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/%s" Target=%q/>`, kind, kind, target)
	}
	return "<Relationships>" + all.String() + "</Relationships>"
}

// XLSX has the rows in its sheet "Sheet1". Edit may be nil, and an empty password locks nothing.
func XLSX(rows [][]any, password string, edit func(*excelize.File) error) []byte {
	workbook := excelize.NewFile()
	for i, row := range rows {
		check(workbook.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	if edit != nil {
		check(edit(workbook))
	}
	var file bytes.Buffer
	check(workbook.Write(&file, excelize.Options{Password: password}))
	return file.Bytes()
}

// Page is one of a PDF. All of it may be left out.
type Page struct {
	Text string
	// Scanned covers it with a picture.
	Scanned bool
	// Operators are drawn first, and Annotations are their dictionaries.
	Operators, Annotations string
}

// PDF has the pages. Trailer is added to its trailer's dictionary.
func PDF(trailer string, pages ...Page) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	kids := ""
	for _, page := range pages {
		content := page.Operators + "\n"
		if page.Scanned {
			content += "q 612 0 0 792 0 0 cm BI /W 2 /H 1 /BPC 8 /CS /G /F /AHx ID 00ff> EI Q\n"
		}
		if page.Text != "" {
			content += "BT /F 10 Tf 14 TL 40 750 Td (" + strings.ReplaceAll(page.Text, "\n", ") Tj T* (") + ") Tj ET"
		}
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Annots[%s]/Contents %d 0 R>>", page.Annotations, len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), kids)
	file := []byte("%PDF-1.4\n")
	index := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer\n<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", index, len(objects)+1, trailer, len(file))
}

// LockedPDF has a password that nobody knows.
func LockedPDF() []byte {
	key := strings.Repeat("ab", 32)
	return PDF(fmt.Sprintf("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%s>>>", key, key), Page{Text: "secret"})
}
