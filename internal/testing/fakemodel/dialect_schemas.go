package fakemodel

import (
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
)

// schemasOf returns the tools' schemas, in any protocol.
func schemasOf(body gjson.Result) []gjson.Result {
	return slices.Concat(body.Get("tools.#.function.parameters").Array(), body.Get("tools.#.parameters").Array(), body.Get("tools.#.input_schema").Array())
}

// withDescendants returns the schemas and all those within them.
func withDescendants(schemas []gjson.Result) []gjson.Result {
	for i := 0; i < len(schemas); i++ {
		for _, path := range []string{"properties|@values", "$defs|@values", "items", "anyOf", "oneOf", "allOf"} {
			schemas = append(schemas, schemas[i].Get(path).Array()...)
		}
	}
	return schemas
}

func hasAny(schema gjson.Result, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return schema.Get(keyword).Exists() })
}

func strictSchemas(_ *Request, body gjson.Result) *Refused {
	for _, root := range schemasOf(body) {
		if root.Get("type").Str != "object" || hasAny(root, "oneOf", "anyOf", "allOf", "enum", "not") {
			return badRequest("Invalid schema for function: schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.")
		}
		if !root.Get("properties").IsObject() {
			return badRequest("Invalid schema for function: In context=(), object schema missing properties.")
		}
	}
	for _, schema := range withDescendants(schemasOf(body)) {
		if schema.Get("type").Str == "array" && !schema.Get("items").IsObject() {
			return badRequest("Invalid schema for function: array schema missing items.")
		}
		if required := schema.Get("required"); required.Exists() && !required.IsArray() {
			return badRequest("Invalid schema for function: %s is not of type 'array'.", required.Raw)
		}
	}
	return nil
}

var claudeProperty = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

func claudeSchemas(_ *Request, body gjson.Result) *Refused {
	for _, root := range schemasOf(body) {
		if hasAny(root, "oneOf", "anyOf", "allOf") {
			return badRequest("tools.0.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level")
		}
		for name := range root.Get("properties").Map() {
			if !claudeProperty.MatchString(name) {
				return badRequest("tools.0.custom.input_schema.properties: Property keys should match pattern '%s'", claudeProperty)
			}
		}
	}
	return nil
}

var geminiKeywords = []string{"type", "description", "enum", "properties", "required", "items", "anyOf", "nullable", "minimum", "maximum", "default"}

func geminiSchemas(_ *Request, body gjson.Result) *Refused {
	const at = "'tools[0].function_declarations[0].parameters'"
	for _, schema := range withDescendants(schemasOf(body)) {
		for keyword, value := range schema.Map() {
			if !slices.Contains(geminiKeywords, keyword) || keyword == "type" && value.IsArray() {
				return badRequest("Invalid JSON payload received. Unknown name %q at %s: Cannot find field.", keyword, at)
			}
		}
		if slices.ContainsFunc(schema.Get("enum").Array(), func(value gjson.Result) bool { return value.Type != gjson.String }) {
			return badRequest("Invalid value at %s (TYPE_STRING)", at)
		}
		for _, name := range schema.Get("required").Array() {
			if _, defined := schema.Get("properties").Map()[name.Str]; !defined {
				return badRequest("%s.required[0]: property is not defined", at)
			}
		}
	}
	return nil
}
