package document

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/beevik/etree"
	"github.com/xuri/excelize/v2"
)

// workbook gives each cell as Excel shows it.
type workbook struct {
	file *excelize.File
	out  *output
	// uncalculated says that a formula has no stored result, as when a program wrote the file. Looking those up takes much memory.
	uncalculated bool
}

func readWorkbook(data []byte, p *officePackage, out *output) error {
	// With both limits equal, the library writes no temporary file.
	file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked, ShortDatePattern: isoDate,
	})
	if err != nil {
		return err
	}
	defer file.Close()
	w := workbook{file: file, out: out}
	if err := w.inspectSheets(); err != nil {
		return err
	}
	w.mendFormats()
	w.markRuns(p)
	for _, sheet := range file.GetSheetList() {
		if err := w.readSheet(sheet); err != nil {
			return err
		}
	}
	out.labelled("Text boxes and charts", drawingLines(p, out))
	return p.err
}

// inspectSheets finds a sheet that breaks off, which the library would take for its end.
func (w *workbook) inspectSheets() (err error) {
	w.file.Pkg.Range(func(key, value any) bool {
		name, _ := key.(string)
		content, _ := value.([]byte)
		if strings.HasPrefix(name, "xl/worksheets/") && strings.HasSuffix(name, ".xml") {
			w.uncalculated = w.uncalculated || lacksResults(content)
			if !bytes.HasSuffix(bytes.TrimSpace(content), []byte("worksheet>")) && !bytes.HasSuffix(bytes.TrimSpace(content), []byte("/>")) {
				err = errDamaged
			}
		}
		return err == nil
	})
	return err
}

// lacksResults reports whether a formula has no value, or an empty one in a cell that is not of text.
// Excel gives a formula whose result is "" the type "str".
func lacksResults(sheet []byte) bool {
	const emptyValue = `</f><v( ?/>|></v>)`
	return bytes.Contains(sheet, []byte("</f></c>")) ||
		(regexp.MustCompile(emptyValue).Match(sheet) && regexp.MustCompile(`<c( [rs]="\w*"| t="n")*><f[^>]*>[^<]*`+emptyValue).Match(sheet))
}

// markRuns writes marks into the shared text that is raised, lowered or struck out, since the library joins a cell's runs.
func (w *workbook) markRuns(p *officePackage) {
	const part = "xl/sharedStrings.xml"
	stored, _ := w.file.Pkg.Load(part)
	content, _ := stored.([]byte)
	if !bytes.Contains(content, []byte("vertAlign")) && !bytes.Contains(content, []byte("<strike")) {
		return
	}
	texts := p.xml(part)
	for _, run := range descendants(texts, "r") {
		style := officeStyle(func(tag string) *etree.Element { return child(run, "rPr", tag) })
		if text := child(run, "t"); text != nil {
			text.SetText(style.apply(text.Text()))
		}
	}
	var marked bytes.Buffer
	texts.WriteTo(&marked, &etree.WriteSettings{})
	w.file.Pkg.Store(part, marked.Bytes())
}

func (w *workbook) readSheet(sheet string) error {
	visible, err := w.file.GetSheetVisible(sheet)
	if err != nil {
		return err
	}
	w.out.label("Sheet %q%s", sheet, hiddenMark(!visible))
	rows, err := w.file.Rows(sheet)
	if err != nil {
		return err
	}
	defer rows.Close()
	for number := 1; rows.Next() && !w.out.full(); number++ {
		cells, err := rows.Columns()
		if err != nil {
			return err
		}
		for i := range cells {
			if cells[i] == "" && w.uncalculated {
				cells[i] = w.formula(sheet, i+1, number)
			}
		}
		w.out.lines(tableRow(cells))
	}
	if err := rows.Error(); err != nil {
		return err
	}
	return w.readComments(sheet)
}

// formula is empty for a cell without one. It is not worked out: the library does that by reflection,
// for which the linker would keep every method in the program, and the idle gateway would take 11 MiB more.
func (w *workbook) formula(sheet string, column, row int) string {
	cell, _ := excelize.CoordinatesToCellName(column, row) // The library has just read this cell.
	formula, err := w.file.GetCellFormula(sheet, cell)
	if err != nil || formula == "" {
		return ""
	}
	w.out.remark = "a formula that has no stored result is shown in its place"
	return "=" + strings.TrimPrefix(formula, "=")
}

func (w *workbook) readComments(sheet string) error {
	comments, err := w.file.GetComments(sheet)
	var lines []string
	for _, c := range comments {
		text := c.Text
		for _, run := range c.Paragraph {
			text += run.Text
		}
		lines = append(lines, c.Cell+": "+text)
	}
	w.out.labelled("Comments", lines)
	return err
}

// drawingLines is the text that lies over the cells of any sheet.
func drawingLines(p *officePackage, out *output) (lines []string) {
	related := p.relations(p.mainPart())
	for _, sheet := range append(related.ofType("worksheet"), related.ofType("chartsheet")...) {
		for _, drawing := range p.relations(sheet).ofType("drawing") {
			lines = append(lines, newMarkup(p, drawing, nil, out).blocks(p.xml(drawing))...)
		}
	}
	return lines
}
