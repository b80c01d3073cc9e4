package tool

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// schemaKey is where, in a listed tool's _meta, its schema is kept as text. The SDK rounds the numbers of the one that it decodes.
const schemaKey = "parley/schema"

type object = map[string]any

// trimResult keeps only the fields that the gateway uses, since the SDK refuses a whole result for one field of a wrong type.
func trimResult(method string, raw json.RawMessage) (json.RawMessage, error) {
	switch method {
	case "initialize":
		return json.Marshal(trimInitialize(gjson.ParseBytes(raw)))
	case "tools/list":
		return json.Marshal(trimList(gjson.ParseBytes(raw)))
	}
	return raw, nil
}

func trimInitialize(result gjson.Result) object {
	return object{
		"protocolVersion": result.Get("protocolVersion").Str,
		"instructions":    result.Get("instructions").Str,
		"serverInfo":      object{"name": result.Get("serverInfo.name").Str},
		"capabilities":    object{"tools": object{"listChanged": result.Get("capabilities.tools.listChanged").Bool()}},
	}
}

func trimList(page gjson.Result) object {
	tools := []object{}
	for _, tool := range page.Get("tools").Array() {
		if name := tool.Get("name").Str; name != "" {
			schema := schemaOf(tool)
			// The SDK looks in the schema for the arguments that go in headers.
			var rounded any
			_ = json.Unmarshal(schema, &rounded) // It skips a number that is out of range.
			tools = append(tools, object{"name": name, "description": tool.Get("description").Str, "inputSchema": rounded, "_meta": object{schemaKey: string(schema)}})
		}
	}
	return object{"tools": tools, "nextCursor": page.Get("nextCursor").String(), "ttlMs": page.Get("ttlMs").Int()}
}

// schemaOf sorts the keys, so that a server's order changes no prompt. Numbers stay as they were written.
func schemaOf(tool gjson.Result) []byte {
	decoder := json.NewDecoder(strings.NewReader(tool.Get("inputSchema").Raw))
	decoder.UseNumber()
	var schema object
	if decoder.Decode(&schema) != nil || schema == nil {
		schema = object{"type": "object"}
	}
	text, _ := json.Marshal(schema) // It was decoded from JSON.
	return text
}
