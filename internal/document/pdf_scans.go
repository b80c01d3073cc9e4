package document

import (
	"math"
	"unicode"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

const (
	// A page with fewer letters than sparseLetters is shown as an image if pictures cover pictureShare of it.
	sparseLetters = 200
	pictureShare  = 0.3
	// A page with more is a scan with a stamp if pictures cover scanShare of it, unless its text is an OCR layer or fills it.
	// Text fills a page if it covers textShare of it, or has denseLetters.
	scanShare    = 0.5
	textShare    = 0.15
	denseLetters = 2000
	// A page with more objects than outlineObjects and hardly any text is a drawing, or has its letters as outlines.
	outlineObjects = 100
	// maxObjects of a page are measured. A scan has few.
	maxObjects = 5000
)

// needsImage reports whether the text fails to say what the page shows: it is missing, is only a stamp, or its font maps to no letters.
func (p *pdfPage) needsImage(text string) (bool, error) {
	letters, garbled := 0, 0
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
		case unicode.IsControl(r), r == unicode.ReplacementChar, unicode.Is(unicode.Co, r):
			garbled++
		default:
			letters++
		}
	}
	if garbled > letters/4 {
		return true, nil
	}
	if letters >= denseLetters {
		return false, nil
	}
	objects, err := p.library.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.ref})
	if err != nil {
		return false, err
	}
	isSparse := letters < sparseLetters
	if letters == 0 || (isSparse && objects.Count > letters+outlineObjects) {
		return objects.Count > 0, nil
	}
	size, err := p.library.GetPageSize(&requests.GetPageSize{Page: p.ref})
	if err != nil {
		return false, err
	}
	covered, err := p.cover(objects.Count)
	if err != nil {
		return false, err
	}
	page := size.Width * size.Height
	if isSparse {
		// A group may hold a drawing.
		return covered.pictures+covered.groups >= pictureShare*page, nil
	}
	hasOCR := covered.invisibleTexts > covered.visibleTexts
	return covered.pictures >= scanShare*page && covered.text < textShare*page && !hasOCR, nil
}

// pageCover is what lies on a page.
type pageCover struct {
	// These are areas. That of groups leaves out the pictures in them.
	pictures, groups, text float64
	// These are counts of objects.
	objects, visibleTexts, invisibleTexts int
}

func (p *pdfPage) cover(objects int) (covered pageCover, err error) {
	for i := 0; i < objects && covered.objects < maxObjects; i++ {
		object, err := p.library.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.ref, Index: i})
		if err != nil {
			return covered, err
		}
		p.measure(object.PageObject, 1, &covered)
	}
	return covered, nil
}

// measure skips an object that it cannot ask about. Scale turns an area inside a group into one on the page.
func (p *pdfPage) measure(object references.FPDF_PAGEOBJECT, scale float64, covered *pageCover) {
	covered.objects++
	kind, err := p.library.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
	if err != nil {
		return
	}
	switch kind.Type {
	case enums.FPDF_PAGEOBJ_IMAGE:
		covered.pictures += scale * p.area(object)
	case enums.FPDF_PAGEOBJ_TEXT:
		covered.text += scale * p.area(object)
		mode, err := p.library.FPDFTextObj_GetTextRenderMode(&requests.FPDFTextObj_GetTextRenderMode{PageObject: object})
		if err == nil && mode.TextRenderMode == enums.FPDF_TEXTRENDERMODE_INVISIBLE {
			covered.invisibleTexts++
		} else {
			covered.visibleTexts++
		}
	case enums.FPDF_PAGEOBJ_FORM:
		before := *covered
		p.measureGroup(object, scale, covered)
		covered.groups = before.groups + scale*p.area(object) - (covered.pictures - before.pictures)
	case enums.FPDF_PAGEOBJ_PATH, enums.FPDF_PAGEOBJ_SHADING, enums.FPDF_PAGEOBJ_UNKNOWN:
		// Lines and shadings count for nothing.
	}
}

func (p *pdfPage) measureGroup(group references.FPDF_PAGEOBJECT, scale float64, covered *pageCover) {
	placed, err := p.library.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: group})
	if err != nil {
		return
	}
	members, err := p.library.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: group})
	if err != nil {
		return
	}
	matrix := placed.Matrix
	scale *= math.Abs(float64(matrix.A*matrix.D - matrix.B*matrix.C))
	for i := 0; i < members.Count && covered.objects < maxObjects; i++ {
		member, err := p.library.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: group, Index: uint64(i)})
		if err == nil {
			p.measure(member.PageObject, scale, covered)
		}
	}
}

func (p *pdfPage) area(object references.FPDF_PAGEOBJECT) float64 {
	box, err := p.library.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object})
	if err != nil {
		return 0
	}
	return float64((box.Right - box.Left) * (box.Top - box.Bottom))
}
