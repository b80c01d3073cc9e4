package document

import (
	"strings"
	"testing"

	"github.com/beevik/etree"
	"github.com/xuri/excelize/v2"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/samples"
)

func TestANumberFormatNeverChangesTheValue(t *testing.T) {
	const day = 45323
	cases := []struct {
		format string
		value  float64
		want   string
	}{
		{"", 4006381333931, "4006381333931"},
		{"General", 0.1234567890123, "0.1234567890123"},
		{`General" kg"`, 12.5, "12.5 kg"},
		{`General" kg"`, -12, "-12 kg"},
		{`General" kg"`, 0, "0 kg"},
		{`"No. "General`, 4006381333931, "No. 4006381333931"},
		{`General" g"`, 0.000001234, "0.000001234 g"},
		{`General" g"`, 1234.56789012345, "1234.56789012345 g"},
		{`#,##0.00;[Red]#,##0.00`, -1234.5, "-1,234.50"},
		{`#,##0.00;[Red]#,##0.00`, 1234.5, "1,234.50"},
		{`[$€-407]0_-;[Red][$€-407]0_-`, -3, "-€3"},
		{`0.0;[Red]\-0.0`, -3, "-3.0"},
		{`0.0;\(0.0\)`, -3, "(3.0)"},
		{`0.0 "t (net)";[Red]0.0 "t (net)"`, -7, "-7.0 t (net)"},
		{`0" t-km"_);[Red]0\ "t-km"`, -7, "-7 t-km"},
		{`0.00;[Red]#,##0.0`, -3, "-3.0"},
		{`+0" kg";0" kg"`, -3, "-3 kg"},
		{`General;[Red]General`, -3, "-3"},
		{`0 "Cr";0 "Dr"`, -3, "3 Dr"},
		{`▲0.0%;▼0.0%`, -0.256, "▼25.6%"},
		{`0.0;@`, -3, "-3.0"},
		{`0;;`, -3, "-3"},
		{`;;;`, 42, "42"},
		{`"Yes";"Yes";"No"`, 0, "0"},
		{`[>=1000]#,##0;0.00`, 5.5, "5.5"},
		{`0" a;b"`, 5, "5"},
		{`0.0" m/d"`, 5, "5.0 m/d"},
		{`[h]:mm`, 1.5, "36:00"},
		{`dd"/"mm"/"yyyy`, day, "2024-02-01"},
		{`dd\.\ mm\.\ yy`, day, "2024-02-01"},
		{`yy/mm/dd`, day, "2024-02-01"},
		{`m/d`, day, "2024-02-01"},
		{`[$-409]m/d/yy\ h:mm;@`, day + 0.5, "2024-02-01 12:00"},
		{`dd/mm/yyyy;;`, day, "2024-02-01"},
		{`dd/mm/yyyy;;`, -3, "-3"},
		{`dd/mm/yyyy;;`, 0, "1900-01-00"},
		{`yyyy-mm-dd;;;`, day, "2024-02-01"},
		{`[=0]"";dd/mm/yyyy`, day, "2024-02-01"},
		{`d/m/yy h:mm;;`, day + 0.5, "2024-02-01 12:00:00"},
		{`[h]:mm;;`, 1.5, "36:00:00"},
		{`[>40000]dd/mm/yyyy;0`, 5, "5"},
		{`d mmm yyyy`, day, "1 Feb 2024"},
	}
	var rows [][]any
	for _, c := range cases {
		rows = append(rows, []any{c.value})
	}
	file := samples.XLSX(rows, "", func(f *excelize.File) error {
		for i, c := range cases {
			style := excelize.Style{Font: &excelize.Font{Bold: true}}
			if c.format != "" {
				style.CustomNumFmt = &c.format
			}
			id, err := f.NewStyle(&style)
			expect.NoError(t, err)
			expect.NoError(t, f.SetRowStyle("Sheet1", i+1, i+1, id))
		}
		return nil
	})
	lines := strings.Split(textOf(t, "a.xlsx", file), "\n")[1:]
	for i, c := range cases {
		expect.Equal(t, c.format, lines[i], "| "+c.want+" |")
	}
}

func TestAnOpenDocumentCellNeverChangesTheValue(t *testing.T) {
	cell := func(stored, shown string) string {
		return `<table:table-cell office:value="` + stored + `"><text:p>` + shown + `</text:p></table:table-cell>`
	}
	row := cell("-1234.5", "1,234.50") + cell("-3", "(3.0)") + cell("4006381333931", "4.00638E+12") + cell("42", "") + cell("-0.001", "0.0")
	file := openDocumentWith("<office:spreadsheet><table:table><table:table-row>" + row + "</table:table-row></table:table></office:spreadsheet>")
	expect.Contains(t, textOf(t, "a.ods", file), "| -1,234.50 | (3.0) | 4006381333931 | 42 | 0.0 |")
}

func TestAnOpenDocumentCellHasOneSign(t *testing.T) {
	for _, signed := range []string{"-7", "−€7", "CHF-7", "€ -7", "7.0-", "(7)", " $ (7.0)", "(€7 net)"} {
		expect.Equal(t, signed, shownNumber(signed, "-7"), signed)
	}
	for _, unsigned := range []string{"7.0 t (net)", "7 t-km", "(net) 7", "Sub-total 7", "7.-", "7.0E-00"} {
		expect.Equal(t, unsigned, shownNumber(unsigned, "-7"), "-"+unsigned)
	}
}

func wordRun(properties, text string) string {
	return "<w:r><w:rPr>" + properties + "</w:rPr><w:t>" + text + "</w:t></w:r>"
}

func TestRaisedLoweredAndStruckTextIsMarked(t *testing.T) {
	const want = "10^(12) H_(2)O ~~900~~ 950"
	const raised = `<w:vertAlign w:val="superscript"/>`
	word := samples.DOCX("<w:p>"+wordRun("", "10")+wordRun(raised, "1")+wordRun(`<w:position w:val="8"/>`, "2")+wordRun("", " H")+
		wordRun(`<w:rStyle w:val="Index"/>`, "2")+wordRun("", "O ")+wordRun("<w:dstrike/>", "900 ")+wordRun(`<w:strike w:val="0"/>`, "950")+"</w:p>",
		map[string]string{"styles": `<w:style w:styleId="Index"><w:basedOn w:val="Low"/></w:style>
			<w:style w:styleId="Low"><w:rPr><w:vertAlign w:val="subscript"/></w:rPr></w:style>`})

	run := func(properties, text string) string {
		return "<a:r><a:rPr " + properties + "/><a:t>" + text + "</a:t></a:r>"
	}
	slides := samples.Zip(map[string]string{
		"ppt/presentation.xml":            `<p:presentation><p:sldIdLst><p:sldId r:id="a"/></p:sldIdLst></p:presentation>`,
		"ppt/_rels/presentation.xml.rels": samples.Relations(map[string]string{"a": "slide.xml"}),
		"ppt/slide.xml": "<p:sld><p:cSld><a:p>" + run(`baseline="0"`, "10") + run(`baseline="30000"`, "12") + run("", " H") + run(`baseline="-25%"`, "2") +
			run("", "O ") + run(`strike="sngStrike"`, "900") + run(`strike="noStrike"`, " 950") + "</a:p></p:cSld></p:sld>",
	})

	open := samples.Zip(map[string]string{"mimetype": "", "content.xml": `<document><automatic-styles>
		<style name="Up" family="text"><text-properties text-position="33% 58%"/></style>
		<style name="Low" family="text"><text-properties text-position="sub 58%"/></style>
		<style name="Index" family="text" parent-style-name="Low"/>
		<style name="Old" family="paragraph"><text-properties text-line-through-style="solid"/></style>
		<style name="New" family="text"><text-properties text-line-through-style="none" text-position="0% 100%"/></style>
		</automatic-styles><body><text><p style-name="Old"><span style-name="New">10<span style-name="Up">12</span> H<span style-name="Index">2</span>O </span>` +
		`900<span style-name="New"> 950</span></p></text></body></document>`})

	workbook := samples.XLSX(nil, "", func(f *excelize.File) error {
		return f.SetCellRichText("Sheet1", "A1", []excelize.RichTextRun{
			{Text: "10"}, {Text: "12", Font: &excelize.Font{VertAlign: "superscript"}}, {Text: " H"}, {Text: "2", Font: &excelize.Font{VertAlign: "subscript"}},
			{Text: "O "}, {Text: "900", Font: &excelize.Font{Strike: true}}, {Text: " 950"},
		})
	})

	for name, file := range map[string][]byte{
		"a.docx": word, "a.pptx": slides, "a.odt": open, "a.xlsx": workbook,
		"tags.html":   []byte("10<sup>12</sup> H<sub>2</sub>O <s>900</s> 950"),
		"styles.html": []byte(`10<span style="vertical-align: super">12</span> H<sub>2</sub>O <span style="text-decoration: line-through">900</span> 950`),
	} {
		expect.Contains(t, name+": "+textOf(t, name, file), want)
	}
}

func TestWordsSymbolsAndHiddenTextAreShown(t *testing.T) {
	sym := func(font, code string) string {
		return `<w:r><w:sym w:font="` + font + `" w:char="` + code + `"/></w:r>`
	}
	for runs, want := range map[string]string{
		wordRun("", "50 ") + sym("Symbol", "F06D") + wordRun("", "g"):                        "50 μg",
		sym("Symbol", "00B3") + sym("Wingdings", "F0FC") + sym("Wingdings", "F0FB"):          "≥✓✗",
		sym("Wingdings 2", "F052") + sym("Wingdings", "F0E0") + sym("Wingdings", "F0F0"):     "☑→⇨",
		sym("Wingdings", "F03A") + sym("Other", "F041"):                                      "(a symbol)(a symbol)",
		wordRun(`<w:rFonts w:ascii="Symbol"/>`, "m\uf0b1"):                                   "μ±",
		`<w:r><w16se:symEx w16se:font="Segoe UI Emoji" w16se:char="1F60A"/></w:r>`:           "😊",
		wordRun("<w:vanish/>", "draft ") + wordRun(`<w:vanish w:val="false"/>`, "final"):     "(hidden: draft) final",
		`<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:footnoteReference/></w:r>`: "[^1]",
	} {
		expect.Equal(t, runs, textOf(t, "a.docx", samples.DOCX("<w:p>"+runs+"</w:p>", nil)), want)
	}
}

func TestHTMLKeepsCellsAndFieldsInTheirPlaces(t *testing.T) {
	for page, want := range map[string]string{
		`<table><tr><td rowspan=2>North<td>1<td rowspan=0 colspan=2>2<td>3<tr><td>4<td>5<tr><td>6<td>7<td>8<tbody><tr><td>a<td>b<td>c</table>`: "" +
			"| North | 1 | 2 |  | 3 |\n|  | 4 |  |  | 5 |\n| 6 | 7 |  |  | 8 |\n| a | b | c |",
		`<table><tr><td>12<td>34<td><table><tr><td>5<td>6</table><tr><td>7</table>`:            "| 12 | 34 | (see below) |\n| 5 | 6 |\n| 7 |",
		`<table><tr><td><td><h1>Page</h1><table><tr><td>5<td>6</table></table>`:                "# Page\n| 5 | 6 |",
		`<table><tr style="text-decoration:line-through"><td>5<td>6</table>`:                   "| ~~5~~ | ~~6~~ |",
		`Name:<input value=Ada><input type=hidden value=x><textarea>no nuts</textarea>`:        "Name: [Ada] [no nuts]",
		`<input type=checkbox checked>yes<input type=radio>no`:                                 "☒ yes ☐ no",
		`<select><option>Red<option selected>Blue</select><select><option>S<option>M</select>`: "[Blue] [S]",
	} {
		expect.Equal(t, page, strings.ReplaceAll(textOf(t, "a.html", []byte(page)), "\n\n", "\n"), want)
	}
}

func TestBothSidesAreToldHowToGetAPagesSource(t *testing.T) {
	const page = "<script>total()</script><p>Sum</p>"
	reading, _ := parse("a.html", []byte(page))
	expect.Contains(t, reading.Note, ".txt")
	expect.Contains(t, reading.Remark, ".txt")
	expect.Equal(t, "the renamed page", textOf(t, "a.txt", []byte(page)), page)
	reading, _ = parse("a.html", []byte("<p>Sum</p>"))
	expect.Equal(t, "a page with no script", reading.Note+reading.Remark, "")
}

func TestAChartsDatesAreDates(t *testing.T) {
	for _, c := range []struct{ settings, format, stored, want string }{
		{"", `yyyy\-mm\-dd`, "45292.0", "2024-01-01"},
		{`<date1904 val="0"/>`, "[$-409]mmm-yy;@", "45292", "2024-01-01"},
		{`<date1904 val="1"/>`, "m/d/yyyy", "43830", "2024-01-01"},
		{"", "m/d/yy h:mm", "45292.5", "2024-01-01 12:00:00"},
		{"", "m/d/yy", "Total", "Total"},
		{"", "General", "45292", "45292"},
		{"", `0 "days"`, "45292", "45292"},
	} {
		chart := etree.NewDocument()
		expect.NoError(t, chart.ReadFromString("<chartSpace>"+c.settings+"<ser><cat><numRef><numCache><formatCode>"+c.format+
			"</formatCode><pt><v>"+c.stored+"</v></pt></numCache></numRef></cat></ser></chartSpace>"))
		expect.Equal(t, c.format, chartLines(chart.Root())[1], "|  | "+c.want+" |")
	}
}

func TestHTMLKeepsFormulasSignsAndListNumbers(t *testing.T) {
	const one, two, x = "<mn>1</mn>", "<mn>2</mn>", "<mi>x</mi>"
	element := func(tag string, parts ...string) string {
		return "<" + tag + ">" + strings.Join(parts, "") + "</" + tag + ">"
	}
	formula := func(tag string, parts ...string) string { return element("math", element(tag, parts...)) }
	for _, c := range []struct{ page, want string }{
		{formula("mfrac", one, two), "(1)/(2)"},
		{formula("mfrac", element("msup", x, two), element("msqrt", element("msub", x, one))), "(x^(2))/(√(x_(1)))"},
		{formula("msubsup", x, one, two), "x_(1)^(2)"},
		{formula("mroot", x, two), "(x)^(1/(2))"},
		{formula("mtable", element("mtr", element("mtd", one), element("mtd", two))), "(1, 2)"},
		{formula("semantics", two, element("annotation", "2")), "2"},
		{formula("msup", x), "x"},
		{"p &lt; 0.05 &amp; q &gt; 1, &amp;lt; <code>&amp;lt; &lt;</code>", "p < 0.05 & q > 1, &lt; `&lt; <`"},
		{"<table><tr><td>&lt;5<td><pre>a\nb</pre><td>7</table>", "| <5 | ```<br>a<br>b<br>``` | 7 |"},
		{"<ol type=a><li>x<li value=7>y<li type=I>z</ol>", "a. x\ng. y\nVIII. z"},
		{"<ol reversed>\n<li>x</li>\n<li></li>\n<li>y</li>\n</ol>", "3. x\n1. y"},
		{"<ol start=9><li>x<ol type=i><li>y</ol><li><pre>a\nb</pre></ol>", "9. x\n   i. y\n10. ```\n    a\n    b\n    ```"},
	} {
		expect.Equal(t, c.page, textOf(t, "a.html", []byte(c.page)), c.want)
	}
}
