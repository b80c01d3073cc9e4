package document

import (
	"cmp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/beevik/etree"
	"github.com/xuri/excelize/v2"
)

// chartLines gives the figures that a chart keeps of its series.
func chartLines(chart *etree.Element) []string {
	values := func(e *etree.Element, tag string) (texts []string) {
		for _, value := range descendants(e, tag) {
			texts = append(texts, value.Text())
		}
		return texts
	}
	lines := []string{"Chart: " + strings.Join(values(child(chart, "chart", "title"), "t"), "")}
	from1904 := isOn(child(chart, "date1904"))
	headings := ""
	for _, series := range descendants(chart, "ser") {
		categories := points(cmp.Or(child(series, "cat"), child(series, "xVal")), from1904)
		if row := tableRow(append([]string{""}, categories...)); row != headings {
			headings = row
			lines = append(lines, row)
		}
		name := strings.Join(values(child(series, "tx"), "v"), " ")
		lines = append(lines, tableRow(append([]string{name}, points(cmp.Or(child(series, "val"), child(series, "yVal")), from1904)...)))
	}
	return lines
}

// points are a series' values in their places, since a chart leaves out the empty ones.
func points(e *etree.Element, from1904 bool) (values []string) {
	format := ""
	if codes := descendants(e, "formatCode"); len(codes) > 0 {
		format = plainFormat(chartFormats().sections(codes[0].Text()))
	}
	for _, point := range descendants(e, "pt") {
		at := numberIn(attribute(point, "idx"), len(values), maxColumns)
		values = append(values, make([]string, max(at+1-len(values), 0))...)
		if value := child(point, "v"); value != nil {
			values[at] += " " + pointText(value.Text(), format, from1904)
		}
	}
	return values
}

var chartFormats = sync.OnceValue(newFormatMender)

// pointText is the stored value, unless its plainFormat makes it a date, which is stored as a count of days.
func pointText(stored, format string, from1904 bool) string {
	layout, isDate := map[string]string{isoDate: time.DateOnly, isoDateTime: time.DateTime}[format]
	days, err := strconv.ParseFloat(stored, 64)
	if !isDate || err != nil {
		return stored
	}
	date, err := excelize.ExcelDateToTime(days, from1904)
	if err != nil {
		return stored
	}
	return date.Format(layout)
}
