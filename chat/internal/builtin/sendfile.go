package builtin

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/config"
	"github.com/parley/parley/wire"
)

// textFormats are those that a model can write, and that run nothing when they are opened.
var textFormats = map[string]string{
	".txt": "text/plain", ".log": "text/plain", ".md": "text/markdown", ".csv": "text/csv", ".tsv": "text/tab-separated-values",
	".json": "application/json", ".jsonl": "application/jsonl", ".xml": "application/xml", ".yaml": "application/yaml", ".yml": "application/yaml",
	".toml": "application/toml", ".ini": "text/plain", ".sql": "application/sql", ".tex": "text/x-tex", ".diff": "text/x-diff",
	".ics": "text/calendar", ".vcf": "text/vcard", ".srt": "text/plain", ".vtt": "text/vtt",
}

// SendFile lets a model send a text as a file.
var SendFile = Tool{
	Tool: provider.Tool{
		Name: "send_file",
		Description: "Sends the user a text file with your reply, such as a CSV table, Markdown, JSON or an .ics calendar entry. " +
			"It cannot make a PDF, an Office file or an image: for a spreadsheet, send CSV.",
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"name":{"type":"string","description":"The file's name, with its extension, such as report.csv"},` +
			`"content":{"type":"string","description":"The file's whole text"}},"required":["name","content"]}`),
	},
	Offered: func(c Caller) bool { return c.Agent.Has(config.BuiltinFiles) },
	Run:     sendFile,
}

func sendFile(_ context.Context, _ Caller, arguments json.RawMessage) (result Result, err error) {
	file, err := Decode[struct{ Name, Content string }](arguments)
	if err != nil {
		return result, err
	}
	name := strings.TrimSpace(file.Name)
	if path.Ext(name) == "" {
		name += ".txt"
	}
	extension := strings.ToLower(path.Ext(name))
	mimeType, isText := textFormats[extension]
	switch {
	case !isText:
		return result, wire.Errorf(wire.CodeInvalidRequest, "the name must end in one of %s", strings.Join(slices.Sorted(maps.Keys(textFormats)), " "))
	case file.Content == "":
		return result, wire.Errorf(wire.CodeInvalidRequest, "the content is empty")
	}
	content := file.Content
	if extension == ".csv" || extension == ".tsv" {
		content = withoutFormulas(content)
	}
	if quoted := len(content) - len(file.Content); quoted > 0 {
		result.Text = fmt.Sprintf("Cells that a spreadsheet would have run as formulas now start with an apostrophe: %d.", quoted)
	}
	result.Files = []tool.File{{Name: name, MimeType: mimeType, Data: []byte(content)}}
	return result, nil
}

var (
	// formulaCell takes each separator for one, since that depends on where the reader lives. Its group is the cell from its sign on.
	formulaCell = regexp.MustCompile(`(?:^\x{FEFF}?|[,;\t\r\n]) *"* *([=+\-@][^,;\t\r\n]*)`)
	// signedNumber is an amount, or a dash that stands for none.
	signedNumber   = regexp.MustCompile(`^(?:-|[+-] ?[$€£¥]?[0-9.][0-9. ]*(?:[eE][+-]?[0-9]+)? ?[%$€£¥]?)[" ]*$`)
	callsSomething = regexp.MustCompile(`^=|\||\w\(`)
	// callAfterDecimals could carry on, where the comma is a decimal one, what looks like a number in a cell of its own.
	callAfterDecimals = regexp.MustCompile(`[0-9],[0-9 %]*[-+*/^&=<>][^;\t\r\n]*(?:\||\w\()`)
)

// withoutFormulas puts an apostrophe in front of each cell that a spreadsheet would run.
func withoutFormulas(table string) string {
	var out strings.Builder
	numbersAreSafe := !callAfterDecimals.MatchString(table)
	written, counted, quotes := 0, 0, 0
	for _, match := range formulaCell.FindAllStringSubmatchIndex(table, -1) {
		separator, start, cell := match[0], match[2], table[match[2]:match[3]]
		quotes += strings.Count(table[counted:separator], `"`)
		counted = separator
		// Inside quotes it is a cell only to a reader with another separator, so it is left alone unless it could do harm there.
		isText := quotes%2 == 1 && !callsSomething.MatchString(cell)
		if !isText && (!numbersAreSafe || !signedNumber.MatchString(cell)) {
			out.WriteString(table[written:start] + "'")
			written = start
		}
	}
	return out.String() + table[written:]
}
