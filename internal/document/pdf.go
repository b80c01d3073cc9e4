package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	wasmPageBytes = 64 << 10
	// pageSide gives an A4 page about 135 dots to the inch.
	pageSide = 1600
)

const noteEmbedded = "The files embedded in it were left out. Save them from a PDF viewer, and send them by themselves."

// PDFium marks a hyphen that breaks a word at a line's end, and joins the lines.
var pdfMarks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x02", "", "\ufffe", "")

// startPDFium gives the library no access to any file.
func startPDFium(cacheDir string) (pdfium.Pdfium, error) {
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxMemory / 2 / wasmPageBytes).
		WithDebugInfoEnabled(false)
	if cacheDir != "" {
		if cache, err := wazero.NewCompilationCacheWithDir(cacheDir); err == nil {
			config = config.WithCompilationCache(cache)
		}
	}
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	pool, err := webassembly.Init(webassembly.Config{
		Context: ctx, MaxTotal: 1, RuntimeConfig: config, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
	if err != nil && cacheDir != "" {
		// The cache may be damaged, or its disk full.
		return startPDFium("")
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	library, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return library, nil
}

func readPDF(data []byte, cacheDir string, out *output) error {
	library, err := startPDFium(cacheDir)
	if err != nil {
		return err
	}
	opened, err := library.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return errLocked
	}
	if err != nil {
		return err
	}
	count, err := library.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return err
	}
	embedded, err := library.FPDFDoc_GetAttachmentCount(&requests.FPDFDoc_GetAttachmentCount{Document: opened.Document})
	hasFiles := err == nil && embedded.AttachmentCount > 0
	damaged := 0
	for i := 0; i < count.PageCount && !out.full(); i++ {
		page := pdfPage{library: library, document: opened.Document, index: i}
		label := fmt.Sprintf("Page %d of %d", i+1, count.PageCount)
		if err := page.read(label, out); err != nil {
			out.label("%s, which is damaged", label)
			damaged++
		}
		hasFiles = hasFiles || page.hasFile
	}
	if damaged > 0 && !out.hasContent {
		return errDamaged
	}
	if !out.hasContent && hasFiles {
		return refusal(noteEmbedded)
	}
	if !out.hasContent && !out.stopped && !out.limits.TextOnly {
		return errEmpty
	}
	out.remark = "pictures and charts on its pages of text are not shown"
	if hasFiles {
		out.remark += ", nor are the files embedded in it"
		out.note(noteEmbedded)
	}
	if damaged > 0 {
		out.note("Of its %d pages, %d could not be read. Export it again, and send the new copy.", count.PageCount, damaged)
	}
	return nil
}

type pdfPage struct {
	library  pdfium.Pdfium
	document references.FPDF_DOCUMENT
	index    int
	// ref is set while the page is loaded.
	ref requests.Page
	// hasFile says that a file is pinned to the page. It is known once the page is read.
	hasFile bool
}

func (p *pdfPage) load() error {
	loaded, err := p.library.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: p.document, Index: p.index})
	if err == nil {
		p.ref = requests.Page{ByReference: &loaded.Page}
	}
	return err
}

func (p *pdfPage) close() {
	if p.ref.ByReference != nil {
		_, _ = p.library.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: *p.ref.ByReference}) // It only frees memory.
		p.ref = requests.Page{}
	}
}

func (p *pdfPage) read(label string, out *output) error {
	if err := p.load(); err != nil {
		return err
	}
	defer p.close()
	annotations, err := p.annotations()
	if err != nil {
		return err
	}
	if annotations.drawn {
		if err := p.flatten(); err != nil {
			return err
		}
	}
	text, err := p.text()
	if err != nil {
		return err
	}
	scanned, err := p.needsImage(text)
	if err != nil {
		return err
	}
	if scanned && out.limits.TextOnly {
		out.note("Some of its pages are mostly pictures or scans, and words in those are not read.")
	}
	if scanned && !out.limits.TextOnly {
		if err := p.render(label+", shown as an image", out); err != nil {
			return err
		}
	} else {
		out.label("%s", label)
	}
	out.lines(text)
	out.lines(annotations.fields...)
	out.labelled("Comments", annotations.comments)
	return nil
}

// text turns the page so that its letters stand upright, since PDFium orders the words of a line from left to right.
func (p *pdfPage) text() (string, error) {
	if rotation, known := p.rotationOfText(); known {
		stored, err := p.library.FPDFPage_GetRotation(&requests.FPDFPage_GetRotation{Page: p.ref})
		if err != nil {
			return "", err
		}
		if err := p.turn(rotation); err != nil {
			return "", err
		}
		// A stamp may run up the margin of a scan, which must not be shown on its side.
		defer func() { _ = p.turn(stored.PageRotation) }() // It has just been turned.
	}
	extracted, err := p.library.GetPageText(&requests.GetPageText{Page: p.ref})
	if err != nil {
		return "", err
	}
	return pdfMarks.Replace(extracted.Text), nil
}

func (p *pdfPage) turn(rotation enums.FPDF_PAGE_ROTATION) error {
	_, err := p.library.FPDFPage_SetRotation(&requests.FPDFPage_SetRotation{Page: p.ref, Rotate: rotation})
	return err
}

// rotationOfText is that of most of some letters, spread over the page. It is not known for a page with few.
func (p *pdfPage) rotationOfText() (rotation enums.FPDF_PAGE_ROTATION, known bool) {
	const samples = 15
	loaded, err := p.library.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.ref})
	if err != nil {
		return 0, false
	}
	defer func() { _, _ = p.library.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	letters, err := p.library.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil || letters.Count < sparseLetters {
		return 0, false
	}
	var votes [4]int
	for i := range samples {
		letter, err := p.library.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: loaded.TextPage, Index: i * letters.Count / samples})
		if err != nil {
			continue
		}
		// The text runs along (A, B). Turning the page clockwise by that angle makes it run to the right.
		quarters := int(math.Round(math.Atan2(float64(letter.Matrix.B), float64(letter.Matrix.A))/(math.Pi/2))) & 3
		votes[quarters]++
		if votes[quarters] > samples/2 {
			return enums.FPDF_PAGE_ROTATION(quarters), true
		}
	}
	return 0, false
}

// flatten makes what is typed on the page part of its text, in its place. That shows only when the page is loaded again.
func (p *pdfPage) flatten() error {
	if _, err := p.library.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: p.ref}); err != nil {
		return err
	}
	p.close()
	return p.load()
}

func (p *pdfPage) render(label string, out *output) error {
	rendered, err := p.library.RenderPageInPixels(&requests.RenderPageInPixels{
		Page: p.ref, Width: pageSide, Height: pageSide, RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT,
	})
	if err != nil {
		return err
	}
	defer rendered.Cleanup()
	mimeType, encoded, err := encode(shrink(rendered.Result.RenderedImage, 1), false)
	if err == nil {
		out.image(label, mimeType, encoded)
	}
	return err
}
