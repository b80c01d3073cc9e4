package builtin

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/config"
	"github.com/parley/parley/wire"
)

// SendFile lets a model send a text as a file.
var SendFile = Tool{
	Tool: provider.Tool{
		Name:        "send_file",
		Description: "Sends the user a text file with your reply, such as a CSV table, Markdown, JSON or a calendar entry.",
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"name":{"type":"string","description":"The file's name, with its extension, such as report.csv"},` +
			`"content":{"type":"string","description":"The file's whole text"}},"required":["name","content"]}`),
	},
	Offered: func(c Caller) bool { return c.Agent.Has(config.BuiltinFiles) },
	Run:     sendFile,
}

func sendFile(_ context.Context, _ Caller, arguments json.RawMessage) (Result, error) {
	file, err := Decode[struct{ Name, Content string }](arguments)
	if err != nil {
		return Result{}, err
	}
	if !slices.Contains([]string{".txt", ".md", ".csv", ".json"}, strings.ToLower(path.Ext(file.Name))) {
		return Result{}, wire.Errorf(wire.CodeInvalidRequest, "only text formats can be sent")
	}
	return Result{Files: []tool.File{{Name: file.Name, Data: []byte(file.Content)}}}, nil
}
