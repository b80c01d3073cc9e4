package document

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/samples"
)

// parse reads a file in the test's own process.
func parse(name string, data []byte) (Reading, [][]byte) {
	reading, content, _ := read(request{Name: name, Limits: DefaultLimits}, data) // Only a PDF can fail, and children read those.
	return reading, content
}

func textOf(t *testing.T, name string, data []byte) string {
	t.Helper()
	reading, content := parse(name, data)
	if reading.Unreadable {
		t.Fatalf("%s is refused: %s", name, reading.Note)
	}
	return strings.TrimSpace(string(content[0]))
}

func TestTextIsReadAsPeopleSaveIt(t *testing.T) {
	filler := strings.Repeat("a;1\n", 1000)
	for _, c := range []struct{ saved, want string }{
		{"Cr\xe8me br\xfbl\xe9e;7 \x80\r\n", "Crème brûlée;7 €"},
		{"caf\xe9", "café"},
		{filler + "caf\xe9;2", filler + "café;2"},
		{filler + "café;2", filler + "café;2"},
		{"price;7 €", "price;7 €"},
		{"\ufeffé\rb", "é\nb"},
		{"\xff\xfeh\x00\xe9\x00\r\x00\n\x00x\x00", "hé\nx"},
		{"\xfe\xff\x00h\x00\xe9", "hé"},
		{"BMI,age\n22,40", "BMI,age\n22,40"},
		{"BMI;Gr\xf6\xdfe\r\n22;180", "BMI;Größe\n22;180"},
		{"ID3;Gr\xf6\xdfe", "ID3;Größe"},
		{"GIF89a;Gr\xf6\xdfe", "GIF89a;Größe"},
		{"BMW: a héllo in a log\n\x00\x00\x00\nand more", "BMW: a héllo in a log\n\nand more"},
		{"\x80 7, caf\xe9", "€ 7, café"},
		{"GIF89a is a format", "GIF89a is a format"},
		{"<p align=center>**a README**</p>", "<p align=center>**a README**</p>"},
	} {
		expect.Equal(t, fmt.Sprintf("%.20q", c.saved), textOf(t, "file.csv", []byte(c.saved)), c.want)
	}
}

func TestTheModelIsToldOfADoubtfulEncoding(t *testing.T) {
	for _, c := range []struct {
		name, saved, want string
		told              bool
	}{
		{"a.csv", "Crème", "Crème", false},
		{"a.csv", "Cr\xe8me", "Crème", true},
		{"a.csv", "\xff\xfe\xe8\x00", "è", false},
		{"a.csv", "\xfe\xff\x00\xe8", "è", false},
		{"a.csv", "\ufeffCr\xe8me", "Cr\ufffdme", true},
		{"a.html", "<p>Crème", "Crème", false},
		{"a.html", "<p>Cr\xe8me", "Crème", true},
		{"a.html", "<script>run()</script>Cr\xe8me", "Crème", true},
		{"a.html", "\xff\xfe\xe8\x00", "è", false},
		{"a.html", "\ufeffCr\xe8me", "Cr\ufffdme", true},
		{"a.html", "é" + strings.Repeat(" ", 2000) + "Cr\xe8me", "é Cr\ufffdme", true},
	} {
		reading, content := parse(c.name, []byte(c.saved))
		got := []any{string(content[0]), strings.Contains(reading.Remark, "not in UTF-8")}
		expect.Equal(t, fmt.Sprintf("%s %.20q", c.name, c.saved), got, []any{c.want, c.told})
	}
}

func TestHTMLBecomesMarkdown(t *testing.T) {
	page := `<meta charset="windows-1252"><title>Menü</title><style>p{}</style><script>track()</script><h1>Today</h1><img alt="dish" src="data:image/png;base64,AAAA">
		<table><tr><th colspan=2>Dish</th><th>Price</th></tr><tr><td>Crème</td><td><ul><li>cold<li>sweet</ul></td><td>7</td></tr></table>`
	got := textOf(t, "menu.html", []byte(page))
	expect.Equal(t, "the text", strings.ReplaceAll(got, "\n\n", "\n"), "Title: Menü\n# Today\n![dish](embedded)\n| Dish |  | Price |\n| Crème | - cold<br>- sweet | 7 |")
	expect.Equal(t, "a declared encoding", textOf(t, "a.htm", []byte("<meta charset=windows-1251><p>\xe4\xe0")), "да")
	readme := []byte("<p>One\n\n# Two\n")
	_, content, _ := read(request{Name: "README.md", MimeType: "text/html", Limits: DefaultLimits}, readme)
	expect.Equal(t, "Markdown that starts with a tag", content[0], readme)
	expect.Equal(t, "a page that a script builds", textOf(t, "app.html", []byte("<script>run()</script>")), "<script>run()</script>")
}

func TestAWordFileKeepsAllItsParts(t *testing.T) {
	p := samples.Paragraph
	item := func(level int, text string) string {
		return fmt.Sprintf(`<w:p><w:pPr><w:numPr><w:ilvl w:val="%d"/><w:numId w:val="1"/></w:numPr></w:pPr><w:r><w:t>%s</w:t></w:r></w:p>`, level, text)
	}
	box := "<w:txbxContent>" + p("In a box") + "</w:txbxContent>"
	body := `<w:p><w:pPr><w:pStyle w:val="H"/><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>Lease</w:t></w:r></w:p>
		<w:p><w:r><w:t>Re</w:t></w:r><w:r><w:t>nt: </w:t></w:r><w:del><w:r><w:delText>900</w:delText></w:r></w:del><w:ins><w:r><w:t>950</w:t></w:r></w:ins>
			<w:r><w:instrText>PAGE</w:instrText><w:footnoteReference w:id="2"/><w:commentReference w:id="0"/></w:r>
			<v:formulas><v:f eqn="sum 1"/></v:formulas><mc:AlternateContent><mc:Choice>` + box + `</mc:Choice><mc:Fallback>` + box + `</mc:Fallback></mc:AlternateContent></w:p>` +
		item(0, "Term") + item(1, "Start") + item(1, "End") + item(0, "Notice") + item(1, "Form") + p("[Footnotes]") +
		`<w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>` + p("Room") + `</w:tc><w:tc>` + p("m2") + `</w:tc></w:tr>
		<w:tr><w:tc><w:p/></w:tc><w:tc>` + p("a|b") + p("c") + `</w:tc><w:tc>` + p("12") + `</w:tc></w:tr></w:tbl>`
	file := samples.DOCX(body, map[string]string{
		"styles": `<w:style w:styleId="H"><w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>`,
		"numbering": `<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="4"/><w:lvlText w:val="%1."/></w:lvl>
			<w:lvl w:ilvl="1"><w:numFmt w:val="lowerRoman"/><w:lvlText w:val="%1(%2)"/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>`,
		"header":    p("Draft"),
		"footnotes": `<w:footnote w:id="0"><w:p/></w:footnote><w:footnote w:id="2">` + p("Monthly") + `</w:footnote>`,
		"comments":  `<w:comment w:id="0" w:author="Ada">` + p("Too much") + `</w:comment>`,
	})
	expect.Equal(t, "the text", textOf(t, "lease", file), `# Lease
Rent: 950[^1][^c1]
In a box
4. Term
  4(i) Start
  4(ii) End
5. Notice
  5(i) Form
\[Footnotes]

| Room |  | m2 |
|  | a\|b<br>c | 12 |

[Header]
Draft

[Footnotes]
[^1]: Monthly

[Comments]
[^c1]: Ada: Too much`)
	reading, _ := parse("lease", file)
	expect.Contains(t, reading.Remark, "tracked changes")
}

func TestSlidesComeInTheirOrderWithNotesAndCharts(t *testing.T) {
	shape := func(kind, text string) string {
		return `<p:sp><p:nvSpPr><p:nvPr><p:ph type="` + kind + `"/></p:nvPr></p:nvSpPr><p:txBody><a:p><a:r><a:t>` + text + `</a:t></a:r></a:p></p:txBody></p:sp>`
	}
	file := samples.Zip(map[string]string{
		"ppt/presentation.xml":             `<p:presentation><p:sldIdLst><p:sldId id="1" r:id="b"/><p:sldId id="2" r:id="a"/></p:sldIdLst></p:presentation>`,
		"ppt/_rels/presentation.xml.rels":  samples.Relations(map[string]string{"a": "slides/slide1.xml", "b": "/ppt/slides/slide2.xml"}),
		"ppt/slides/slide1.xml":            `<p:sld show="0"><p:cSld>` + shape("title", "Spare") + `</p:cSld></p:sld>`,
		"ppt/slides/slide2.xml":            `<p:sld><p:cSld>` + shape("title", "Sales") + `<c:chart r:id="chart"/></p:cSld></p:sld>`,
		"ppt/slides/_rels/slide2.xml.rels": samples.Relations(map[string]string{"notesSlide": "../notes.xml", "chart": "../chart.xml"}),
		"ppt/notes.xml":                    `<p:notes>` + shape("body", "Smile") + shape("sldNum", "1") + `</p:notes>`,
		"ppt/chart.xml": `<c:chartSpace><c:ser><c:tx><c:v>Tea</c:v></c:tx><c:cat><c:pt idx="0"><c:v>May</c:v></c:pt><c:pt idx="1"><c:v>June</c:v></c:pt></c:cat>
			<c:val><c:pt idx="1"><c:v>7</c:v></c:pt></c:val></c:ser></c:chartSpace>`,
	})
	expect.Equal(t, "the text", textOf(t, "talk.pptx", file),
		"[Slide 1 of 2]\nSales\nChart:\n|  | May | June |\n| Tea |  | 7 |\n\n[Speaker notes]\nSmile\n\n[Slide 2 of 2, hidden]\nSpare")
}

func TestAWorkbookShowsValuesAndUnambiguousDates(t *testing.T) {
	day := time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC)
	file := samples.XLSX([][]any{{"Item", nil, "Price"}, {"two\nlines", day, 3.5}, {}, {day, 0.25}}, "", func(f *excelize.File) error {
		for cell, style := range map[string]excelize.Style{"B2": {NumFmt: 14}, "A4": {CustomNumFmt: new(`dd/mm/yy`)}, "B4": {NumFmt: 9}} {
			id, err := f.NewStyle(&style)
			expect.NoError(t, err)
			expect.NoError(t, f.SetCellStyle("Sheet1", cell, cell, id))
		}
		expect.NoError(t, f.SetCellFormula("Sheet1", "C4", "C2*2"))
		expect.NoError(t, f.AddComment("Sheet1", excelize.Comment{Cell: "C2", Text: "net"}))
		_, err := f.NewSheet("Old")
		expect.NoError(t, err)
		expect.NoError(t, f.SetCellValue("Old", "A1", "kept"))
		return f.SetSheetVisible("Old", false)
	})
	expect.Equal(t, "the text", textOf(t, "prices.xlsx", file), `[Sheet "Sheet1"]
| Item |  | Price |
| two<br>lines | 2024-02-01 | 3.5 |

| 2024-02-01 | 25% | =C2*2 |

[Comments]
C2: net

[Sheet "Old", hidden]
| kept |`)
}

func TestAFormulaWhoseResultIsEmptyStaysEmpty(t *testing.T) {
	expect.Equal(t, "as Excel and openpyxl write one", []bool{
		lacksResults([]byte(`<c r="A1" s="1" t="str"><f>""</f><v></v></c>`)), lacksResults([]byte(`<c r="A1" s="1"><f>1+1</f><v /></c>`)),
	}, []bool{false, true})
}

func TestASheetThatIsAChartIsRead(t *testing.T) {
	file := samples.XLSX([][]any{{"tea", 7}}, "", func(f *excelize.File) error {
		return f.AddChartSheet("Plot", &excelize.Chart{Type: excelize.Col, Series: []excelize.ChartSeries{{Categories: "Sheet1!$A$1", Values: "Sheet1!$B$1"}}})
	})
	expect.Contains(t, textOf(t, "a.xlsx", file), "| tea | 7 |", `[Sheet "Plot"]`, "Chart:")
}

func openDocumentWith(body string) []byte {
	return samples.Zip(map[string]string{
		"META-INF/manifest.xml": "<manifest/>",
		"content.xml":           "<office:document-content><office:body>" + body + "</office:body></office:document-content>",
		"styles.xml": `<office:document-styles><text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="a" style:num-suffix=")"/>
			</text:list-style><style:master-page><style:footer><text:p>Foot</text:p></style:footer></style:master-page></office:document-styles>`,
	})
}

func TestOpenDocumentFiles(t *testing.T) {
	text := `<office:text><text:tracked-changes><text:deletion><text:p>gone</text:p></text:deletion></text:tracked-changes>
		<text:h text:outline-level="2">Title</text:h>
		<text:p>One<text:s text:c="2"/><text:span>two</text:span><text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>Note</text:p></text:note-body></text:note>` +
		`<draw:frame><draw:text-box><text:p>Box</text:p></draw:text-box></draw:frame></text:p>
		<text:list text:style-name="L"><text:list-item><text:p>x</text:p></text:list-item><text:list-item><text:p>y</text:p></text:list-item></text:list></office:text>`
	expect.Equal(t, "a text", textOf(t, "a.odt", openDocumentWith(text)), "## Title\nOne  two[^1]\nBox\na) x\nb) y\n\n[Footer]\nFoot\n\n[Footnotes]\n[^1]: Note")
	sheet := `<office:spreadsheet><table:table table:name="S"><table:table-row><table:table-cell table:number-columns-repeated="2"/>
		<table:table-cell office:date-value="2024-02-01"><text:p>01/02/24</text:p></table:table-cell><table:table-cell table:number-columns-repeated="16000"/></table:table-row>
		<table:table-row table:number-rows-repeated="1048000"><table:table-cell/></table:table-row></table:table></office:spreadsheet>`
	expect.Equal(t, "a sheet", textOf(t, "a.ods", openDocumentWith(sheet)), "[Sheet \"S\"]\n|  |  | 2024-02-01 |")
}

// zipBomb claims a part of a terabyte.
func zipBomb(t *testing.T) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "word/document.xml", Method: zip.Deflate, UncompressedSize64: 1 << 40})
	expect.NoError(t, err)
	expect.NoError(t, archive.Close())
	return file.Bytes()
}

func TestWhatCannotBeReadIsRefusedWithAdvice(t *testing.T) {
	word, photo := samples.DOCX(samples.Paragraph("text"), nil), samples.JPEG(200, 200, 1)
	for name, c := range map[string]struct {
		data []byte
		note string
	}{
		"empty.txt":    {nil, "It is empty"},
		"locked.xlsx":  {samples.XLSX([][]any{{1}}, "secret", nil), "Save a copy without the password"},
		"locked.odt":   {samples.Zip(map[string]string{"META-INF/manifest.xml": "<manifest:encryption-data/>"}), "password"},
		"half.docx":    {word[:len(word)/2], "damaged"},
		"bad.docx":     {samples.DOCX("<w:p>", nil), "damaged"},
		"half.jpg":     {photo[:len(photo)/2], "damaged"},
		"blank.docx":   {samples.DOCX("<w:p/>", nil), "It has no text"},
		"scan.docx":    {samples.DOCX("<w:p><pic:pic/></w:p>", nil), "If it holds pictures"},
		"dense.docx":   {samples.DOCX(strings.Repeat(" ", smallUnpacked), nil), "200 times its size"},
		"bomb.docx":    {zipBomb(t), "unpacks to more than 256 MiB"},
		"canvas.gif":   {[]byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"), "65535 × 65535 pixels"},
		"old.doc":      {[]byte(compoundMagic + strings.Repeat("\x00", 600)), "Save it as .docx"},
		"photo.heic":   {[]byte("\x00\x00\x00\x18ftypheic\x00\x00\x00\x00"), "Export it as JPEG"},
		"files.zip":    {samples.Zip(map[string]string{"a.txt": "a"}), "Unpack it"},
		"texts":        {tarOf(t, strings.Repeat("text\n", 10000)), "Unpack it"},
		"unmarked.csv": {[]byte("a\x00;\x00b\x00"), "Save it as UTF-8"},
		"program":      {[]byte("\x7fELF\x00\x00"), "Send a PDF"},
	} {
		reading, _ := parse(name, c.data)
		expect.Equal(t, name+" is unreadable", reading.Unreadable, true)
		expect.Contains(t, name+": "+reading.Note, c.note)
	}
}

func TestWhatIsOverALimitIsLeftOutWithANote(t *testing.T) {
	reading, content, _ := read(request{Limits: Limits{TextBytes: 5}}, []byte("éééé"))
	expect.Equal(t, "the text", string(content[0]), "éé")
	expect.Contains(t, reading.Note, "its end was left out")
}

func tarOf(t *testing.T, text string) []byte {
	var file bytes.Buffer
	archive := tar.NewWriter(&file)
	expect.NoError(t, archive.WriteHeader(&tar.Header{Name: "a.txt", Size: int64(len(text))}))
	_, err := archive.Write([]byte(text))
	expect.NoError(t, err)
	expect.NoError(t, archive.Close())
	return file.Bytes()
}

func TestATinyFileCannotMakeMuch(t *testing.T) {
	row := `<table:table-row table:number-rows-repeated="5000"><table:table-cell table:number-columns-repeated="100"><text:p>x</text:p></table:table-cell></table:table-row>`
	reading, _ := parse("a.ods", openDocumentWith(`<office:spreadsheet><table:table>`+row+`</table:table></office:spreadsheet>`))
	expect.Equal(t, "the text's length", reading.TextBytes, int64(smallText))
	expect.Contains(t, reading.Note, "its end was left out")
	expect.Equal(t, "the limits of a larger file", DefaultLimits.forSource(1<<20), DefaultLimits)
}

func TestANearLabelIsEscapedAfterAnyBlank(t *testing.T) {
	for _, before := range []string{"\f", "\v", "\u0085", " \u200b", "text\f", "text\u2028 "} {
		out := &output{limits: DefaultLimits}
		out.lines(before + "[Page 2 of 2]")
		expect.Equal(t, "the line", string(out.text), before+"\\[Page 2 of 2]\n")
	}
}

func TestHTMLBoxesKeepTheirWordsApart(t *testing.T) {
	page := `<p><button>Yes</button><button>No</button><span style="display: block">12</span><span style="display: block">34</span></p>
		<details><summary>More</summary>text</details>`
	expect.Equal(t, "the words", strings.Fields(textOf(t, "a.html", []byte(page))), []string{"Yes", "No", "12", "34", "More", "text"})
}
