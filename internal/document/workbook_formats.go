package document

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// isoDate replaces formats such as 01/02/24, which mean another day in another country.
	isoDate     = "yyyy-mm-dd"
	isoDateTime = isoDate + " hh:mm:ss"
	duration    = "[h]:mm:ss"
	// The format of text, unlike General, makes the library give a number with all its digits.
	generalID, rawID = 0, 49
	rawFormat        = "@"
	// allDigits stands for General beside a unit, which the library would drop.
	allDigits = "0.####################"
)

// mendFormats rewrites the number formats that the library shows wrongly, or that a reader of plain text would misread.
func (w *workbook) mendFormats() {
	styles := w.file.Styles
	if styles == nil {
		return
	}
	if styles.CellXfs != nil {
		for i, style := range styles.CellXfs.Xf {
			if style.NumFmtID == nil || *style.NumFmtID == generalID {
				styles.CellXfs.Xf[i].NumFmtID = new(rawID)
			}
		}
	}
	if styles.NumFmts == nil {
		return
	}
	mender := newFormatMender()
	for _, format := range styles.NumFmts.NumFmt {
		format.FormatCode = mender.mend(format.FormatCode)
		if format.FormatCode16 != "" {
			format.FormatCode16 = mender.mend(format.FormatCode16)
		}
	}
}

type formatMender struct{ token, numericDate *regexp.Regexp }

func newFormatMender() formatMender {
	const gap = `(?:\\?[/. -]|"[/. -]+")+`
	return formatMender{
		// A token is quoted text, an escaped or padding character, a bracket, General, or any other character.
		token:       regexp.MustCompile(`(?is)"[^"]*"|[\\_*].|\[[^\]]*\]|General|.`),
		numericDate: regexp.MustCompile(`(?i)\b(y{2,4}` + gap + `)?(dd?` + gap + `mm?|mm?` + gap + `dd?)(` + gap + `y{2,4})?\b`),
	}
}

// mend goes through a format's sections, which are for positive numbers, negative ones, zero and text.
// The library shows zero by the first.
func (f formatMender) mend(code string) string {
	sections := f.sections(code)
	// A "d" in quotes is no day, but may be part of a unit such as m/d.
	if slices.Contains(sections[0], "d") || slices.Contains(sections[0], "D") {
		sections = f.sections(f.numericDate.ReplaceAllString(code, isoDate))
	}
	isGeneralOnly := len(sections) == 1 && len(sections[0]) == 1 && isGeneral(sections[0][0])
	if isGeneralOnly || slices.ContainsFunc(slices.Concat(sections...), isBeyondLibrary) {
		return plainFormat(sections)
	}
	var mended []string
	for i, tokens := range sections {
		isForText := slices.Contains(tokens, "@")
		if i < 2 && !isForText && !slices.ContainsFunc(tokens, showsValue) {
			return plainFormat(sections)
		}
		// With no mark of its own, such as "(", "▼" or "Dr", a negative number differs by its colour at most.
		needsMinus := i == 1 && !isForText && strings.Contains(marksOf(sections[0]), marksOf(tokens))
		if at := slices.IndexFunc(tokens, isGeneral); at >= 0 {
			tokens[at] = allDigits
		}
		if needsMinus {
			tokens = append([]string{`\-`}, tokens...)
		}
		mended = append(mended, strings.Join(tokens, ""))
	}
	return strings.Join(mended, ";")
}

func (f formatMender) sections(code string) [][]string {
	sections := [][]string{nil}
	for _, token := range f.token.FindAllString(code, -1) {
		if token == ";" {
			sections = append(sections, nil)
			continue
		}
		last := len(sections) - 1
		sections[last] = append(sections[last], token)
	}
	return sections
}

func isGeneral(token string) bool { return strings.EqualFold(token, "General") }

// isBeyondLibrary reports whether a token is a condition, or has a semicolon that ends no section.
func isBeyondLibrary(token string) bool {
	return strings.HasPrefix(token, "[<") || strings.HasPrefix(token, "[>") || strings.HasPrefix(token, "[=") || strings.Contains(token, ";")
}

// showsValue reports whether a token stands for digits, or for a part of a date or a time.
func showsValue(token string) bool {
	letters := strings.ToLower(strings.Trim(token, "[]"))
	return isGeneral(token) || (letters != "" && strings.Trim(letters, "0#?ymdhs") == "")
}

// marksOf is what a section writes beside the value, without its colour, padding and spaces.
func marksOf(tokens []string) string {
	var marks strings.Builder
	for _, token := range tokens {
		if !strings.ContainsAny(token[:1], "[_*.,%") && !showsValue(token) && token != allDigits {
			marks.WriteString(strings.Trim(token, `"\`))
		}
	}
	return strings.Join(strings.Fields(marks.String()), "")
}

// plainFormat shows all of a value that the sections take for a date, a time or a number.
func plainFormat(sections [][]string) string {
	var letters string
	for _, token := range slices.Concat(sections...) {
		if isGeneral(token) {
			return rawFormat
		}
		if showsValue(token) {
			letters += strings.ToLower(token)
		}
	}
	hasDate, hasTime := strings.ContainsAny(letters, "yd"), strings.ContainsAny(letters, "hs")
	switch {
	case letters == "", strings.ContainsAny(letters, "0#?"):
		return rawFormat
	case hasDate && hasTime:
		return isoDateTime
	case hasTime:
		return duration
	}
	return isoDate
}
