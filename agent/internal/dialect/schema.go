package dialect

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/parley/parley/agent/provider"
)

// object is a schema, or a table of schemas.
type object = map[string]any

type schemaStyle struct{ plain, wordProperties bool }

type schemaKey struct {
	schema string
	style  schemaStyle
}

const (
	cachedSchemas   = 1024
	maxCachedSchema = 16 << 10
)

// fitted spares each request the parsing of every tool's schema. New fails only for a size below 1.
var fitted, _ = lru.New[schemaKey, json.RawMessage](cachedSchemas)

func fitTools(tools []provider.Tool, style schemaStyle) []provider.Tool {
	tools = slices.Clone(tools)
	for i, t := range tools {
		key := schemaKey{string(t.Schema), style}
		schema, known := fitted.Get(key)
		if !known {
			schema = fitSchema(t.Schema, style)
		}
		if !known && max(len(schema), len(t.Schema)) <= maxCachedSchema {
			fitted.Add(key, schema)
		}
		tools[i].Schema = schema
	}
	return tools
}

// fitSchema returns a schema that needs no change as it is, with its properties in their author's order.
// A changed one may allow more than the original: the tool's server checks the arguments in any case.
func fitSchema(raw json.RawMessage, style schemaStyle) json.RawMessage {
	root := decodeWithBranchesAsDefinitions(raw)
	flattenRoot(root)
	repair(root, style)
	if style.plain {
		root = newSimplifier(root).simplify(root, 0)
	}
	if reflect.DeepEqual(root, decodeObject(raw)) {
		return raw
	}
	return encodeJSON(root)
}

var branchReference = regexp.MustCompile(`"#/(allOf|anyOf|oneOf)/(\d+)`)

// decodeWithBranchesAsDefinitions keeps the references into the root's branches valid, once flattenRoot has removed those.
func decodeWithBranchesAsDefinitions(raw json.RawMessage) object {
	root := decodeObject(branchReference.ReplaceAll(raw, []byte(`"#/$$defs/$1$2`)))
	for _, match := range branchReference.FindAllStringSubmatch(string(raw), -1) {
		if objectAt(root, "$defs") == nil {
			root["$defs"] = object{}
		}
		objectAt(root, "$defs")[match[1]+match[2]] = resolve(root, object{"$ref": match[0][1:]})
	}
	return root
}

// decodeObject returns an empty object for anything else.
func decodeObject(raw json.RawMessage) object {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var root object
	if !json.Valid(raw) || decoder.Decode(&root) != nil || root == nil {
		return object{}
	}
	return root
}

func encodeJSON(value any) []byte {
	encoded, _ := json.Marshal(value) // It was decoded from JSON.
	return encoded
}

var combinators = []string{"allOf", "anyOf", "oneOf"}

// flattenRoot makes the root an object with properties and nothing to combine, as OpenAI and Anthropic demand.
// See github.com/dearlordylord/huly-mcp/issues/66.
func flattenRoot(root object) {
	properties := maps.Clone(objectAt(root, "properties"))
	if properties == nil {
		properties = object{}
	}
	required := listAt(root, "required")
	gather := gatherer{root: root, seen: map[string]bool{"#": true}}
	if _, refers := root["$ref"]; refers {
		root["allOf"] = append(listAt(root, "allOf"), object{"$ref": root["$ref"]})
	}
	for _, keyword := range combinators {
		var choices []any
		for _, branch := range listAt(root, keyword) {
			part, _ := branch.(object)
			gather.addProperties(part, properties)
			part = resolve(root, part)
			if keyword == "allOf" {
				required = append(required, listAt(part, "required")...)
			} else if names := listAt(part, "required"); names != nil {
				choices = append(choices, names)
			}
		}
		if choices != nil {
			describe(root, "Give one of these sets of arguments", choices)
		}
	}
	for _, keyword := range append([]string{"$ref", "enum", "const", "not"}, combinators...) {
		delete(root, keyword)
	}
	root["type"] = "object"
	root["properties"] = properties
	if required != nil {
		root["required"] = required
	}
}

// gatherer collects the properties of a branch, and of the branches within it. It follows each reference once.
type gatherer struct {
	root object
	seen map[string]bool
}

func (g gatherer) addProperties(branch, into object) {
	if reference, refers := branch["$ref"].(string); refers && !g.seen[reference] {
		g.seen[reference] = true
		g.addProperties(resolve(g.root, branch), into)
	}
	for name, schema := range objectAt(branch, "properties") {
		into[name] = either(into[name], schema)
	}
	for _, keyword := range combinators {
		for _, entry := range listAt(branch, keyword) {
			inner, _ := entry.(object)
			g.addProperties(inner, into)
		}
	}
}

// either allows what one of two schemas allows. The first may be nil.
func either(first, second any) any {
	if first == nil || reflect.DeepEqual(first, second) {
		return second
	}
	if union, _ := first.(object); len(union) == 1 && union["anyOf"] != nil {
		return object{"anyOf": append(slices.Clip(listAt(union, "anyOf")), second)}
	}
	return object{"anyOf": []any{first, second}}
}

// wordProperty is Anthropic's rule for a name. See github.com/diegosouzapw/OmniRoute/issues/13552.
var wordProperty = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// repair mends, at any depth, what a server's validator refuses although the meaning is clear.
func repair(schema object, style schemaStyle) {
	maps.DeleteFunc(schema, func(keyword string, value any) bool {
		return value == nil && keyword != "default" && keyword != "const"
	})
	if tuple, isTuple := schema["items"].([]any); isTuple && len(tuple) > 0 {
		schema["items"] = object{"anyOf": tuple}
	}
	// See github.com/anomalyco/opencode/issues/20273.
	if objectAt(schema, "items") == nil && slices.Contains(typesOf(schema), "array") {
		schema["items"] = object{}
	}
	properties := objectAt(schema, "properties")
	described := object{}
	for name, value := range properties {
		if _, isSchema := value.(object); !isSchema {
			properties[name] = object{}
		}
		if style.wordProperties && !wordProperty.MatchString(name) {
			described[name] = value
			delete(properties, name)
		}
	}
	if len(described) > 0 {
		describe(schema, "It also takes these properties", described)
		delete(schema, "additionalProperties")
	}
	keepRequired(schema, func(name string) bool { return described[name] == nil })
	for _, child := range childrenOf(schema) {
		repair(child, style)
	}
}

// keepRequired leaves a list of distinct names that pass, or nothing.
func keepRequired(schema object, keep func(name string) bool) {
	var names []any
	seen := map[string]bool{}
	for _, entry := range listAt(schema, "required") {
		if name, isName := entry.(string); isName && !seen[name] && keep(name) {
			names = append(names, name)
			seen[name] = true
		}
	}
	schema["required"] = names
	if names == nil {
		delete(schema, "required")
	}
}

func childrenOf(schema object) (children []object) {
	values := []any{schema["items"], schema["additionalProperties"]}
	for _, keyword := range []string{"properties", "patternProperties", "$defs", "definitions"} {
		values = slices.AppendSeq(values, maps.Values(objectAt(schema, keyword)))
	}
	for _, keyword := range append([]string{"prefixItems"}, combinators...) {
		values = append(values, listAt(schema, keyword)...)
	}
	for _, value := range values {
		if child, isSchema := value.(object); isSchema {
			children = append(children, child)
		}
	}
	return children
}

// describe tells the model in words what the schema can no longer say.
func describe(schema object, label string, value any) {
	description, _ := schema["description"].(string)
	schema["description"] = paragraphs(description, label+": "+string(encodeJSON(value)))
}

func objectAt(schema object, keyword string) object {
	value, _ := schema[keyword].(object)
	return value
}

func listAt(schema object, keyword string) []any {
	value, _ := schema[keyword].([]any)
	return value
}

func typesOf(schema object) []any {
	if name, isName := schema["type"].(string); isName {
		return []any{name}
	}
	return listAt(schema, "type")
}
