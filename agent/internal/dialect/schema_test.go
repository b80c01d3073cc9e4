package dialect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/expect"
	pt "github.com/parley/parley/internal/testing/providertest"
)

func TestASoundSchemaIsSentAsItIs(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{"type":"integer","maximum":9007199254740993},"a":{"$ref":"#/$defs/a"}},"required":["z"],"$defs":{"a":{}}}`
	expect.Equal(t, "the schema", string(fitSchema([]byte(schema), schemaStyle{wordProperties: true})), schema)
}

func TestSchemasAreMended(t *testing.T) {
	plain := schemaStyle{plain: true}
	for _, c := range []struct {
		style              schemaStyle
		schema, path, want string
	}{
		{schema: `null`, path: "@this", want: `{"type":"object","properties":{}}`},
		{schema: `{"type":"object","additionalProperties":false}`, path: "@this", want: `{"type":"object","properties":{},"additionalProperties":false}`},
		{schema: `{"properties":{"items":{"type":"array"}}}`, path: "properties", want: `{"items":{"type":"array","items":{}}}`},
		{
			schema: `{"allOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{}},"required":["a","b"]}]}`,
			path:   "@this", want: `{"type":"object","properties":{"a":{},"b":{}},"required":["a","b"]}`,
		},
		{
			schema: `{"anyOf":[{"properties":{"do":{"const":"get"}},"required":["do"]},{"properties":{"do":{"const":"put"}}}]}`,
			path:   "[properties.do,required,description]", want: `[{"anyOf":[{"const":"get"},{"const":"put"}]},"Give one of these sets of arguments: [[\"do\"]]"]`,
		},
		{
			style: schemaStyle{wordProperties: true}, schema: `{"properties":{"$top":{"type":"integer"}},"required":["$top"],"additionalProperties":false}`,
			path: "@this", want: `{"type":"object","properties":{},"description":"It also takes these properties: {\"$top\":{\"type\":\"integer\"}}"}`,
		},
		{style: plain, schema: `{"properties":{"a":{"anyOf":[{"const":"x"},{"const":"y"},{"type":"null"}]}}}`, path: "properties.a", want: `{"type":"string","enum":["x","y"]}`},
		{style: plain, schema: `{"properties":{"a":{"anyOf":[{"type":"string"},{"const":"y"}]}}}`, path: "properties.a", want: `{"type":"string"}`},
		{schema: `{"allOf":[{"oneOf":[{"properties":{"a":{}}},{"properties":{"b":{}}}]}]}`, path: "properties", want: `{"a":{},"b":{}}`},
		{
			schema: `{"anyOf":[{"properties":{"a":{"type":"integer"}}},{"properties":{"b":{"$ref":"#/anyOf/0/properties/a"}}}]}`,
			path:   "[properties.b,$defs.anyOf0.properties.a]", want: `[{"$ref":"#/$defs/anyOf0/properties/a"},{"type":"integer"}]`,
		},
		{style: plain, schema: `{"properties":{"a":{"anyOf":[{"type":"boolean"}]},"b":{"$ref":"#/properties/a/anyOf/0"}}}`, path: "properties.b", want: `{"type":"boolean"}`},
		{style: plain, schema: `{"properties":{"a":{"enum":[1,2]}}}`, path: "properties.a", want: `{"type":"number","description":"Constraints: {\"enum\":[1,2]}"}`},
		{
			style: plain, schema: `{"properties":{"a":{"anyOf":[{"$ref":"#/$defs/p"},{"type":"null"}],"description":"A place"}},
				"$defs":{"p":{"type":"object","properties":{"x":{"type":["null","integer"]}},"required":["x"]}}}`,
			path: "properties.a", want: `{"type":"object","description":"A place","properties":{"x":{"type":"integer"}},"required":["x"]}`,
		},
	} {
		pt.EqualJSON(t, fitSchema([]byte(c.schema), c.style), c.path, c.want)
	}
}

func TestReferencesThatMultiplyStaySmall(t *testing.T) {
	var properties []string
	for i := range 100 {
		properties = append(properties, fmt.Sprintf(`"p%d":{"$ref":"#"}`, i))
	}
	schema := `{"properties":{` + strings.Join(properties, ",") + `}}`
	if size := len(fitSchema([]byte(schema), schemaStyle{plain: true})); size > 50*len(schema) {
		t.Errorf("a schema of %d bytes became one of %d", len(schema), size)
	}
}

func FuzzSchema(f *testing.F) {
	f.Add(`{"$ref":"#","allOf":[{"$ref":"#/allOf"},3],"type":[{}],"properties":{"a":{"enum":[{}],"anyOf":[{"type":["null"]},{"$ref":"#/properties/a"}]}}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		for _, style := range []schemaStyle{{}, {plain: true, wordProperties: true}} {
			pt.EqualJSON(t, fitSchema([]byte(schema), style), "type", `"object"`)
		}
	})
}
