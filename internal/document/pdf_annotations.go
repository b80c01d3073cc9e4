package document

import (
	"cmp"
	"fmt"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// pageAnnotations is what people have added to a page.
type pageAnnotations struct {
	// fields are the filled fields of a form, and comments the notes in the margin.
	fields, comments []string
	// drawn says that one of them puts text or a signature on the page.
	drawn bool
}

func (p *pdfPage) annotations() (found pageAnnotations, err error) {
	count, err := p.library.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: p.ref})
	if err != nil {
		return found, err
	}
	for i := range count.Count {
		opened, err := p.library.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: p.ref, Index: i})
		if err != nil {
			// Viewers skip a broken one too.
			continue
		}
		p.addAnnotation(opened.Annotation, &found)
		if _, err := p.library.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: opened.Annotation}); err != nil {
			return found, err
		}
	}
	return found, nil
}

func (p *pdfPage) addAnnotation(annotation references.FPDF_ANNOTATION, found *pageAnnotations) {
	value := func(key string) string {
		got, err := p.library.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: annotation, Key: key})
		if err != nil {
			return ""
		}
		return lineEnds.Replace(got.Value)
	}
	kind, err := p.library.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: annotation})
	if err != nil || kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_LINK || kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_POPUP {
		return
	}
	if kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_WIDGET {
		found.drawn = true
		// AS is the state of a box to tick.
		if filled := cmp.Or(value("V"), value("AS")); filled != "" && filled != "Off" {
			found.fields = append(found.fields, fmt.Sprintf("Form field %q: %s", cmp.Or(value("TU"), value("T")), filled))
		}
		return
	}
	p.hasFile = p.hasFile || kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_FILEATTACHMENT
	found.drawn = found.drawn || kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_FREETEXT || kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_STAMP
	if text := value("Contents"); text != "" {
		found.comments = append(found.comments, comment(value("T"), text))
	}
}
