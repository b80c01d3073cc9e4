//go:build peers

package tool

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/testing/expect"
)

// npmServer starts one of MCP's own servers, and returns a way to call its tools.
func npmServer(t *testing.T, name string, env map[string]string, args ...string) func(tool, arguments string) Result {
	program, err := filepath.Abs("../../e2e/node_modules/@modelcontextprotocol/server-" + name + "/dist/index.js")
	expect.NoError(t, err)
	box, _ := newPatientBox(t, config.Tool{Name: name, Command: append([]string{"node", program}, args...), Env: env, Timeout: never, ResultBytes: 1000})
	names, err := box.Names(t.Context(), name)
	expect.NoError(t, err)
	return func(tool, arguments string) Result {
		expect.Contains(t, strings.Join(names, " "), tool)
		result, err := box.Run(t.Context(), Caller{}, Call{Ref{name, tool}, []byte(arguments)})
		expect.NoError(t, err)
		return result
	}
}

func TestTheFilesystemServer(t *testing.T) {
	dir := t.TempDir()
	call := npmServer(t, "filesystem", nil, dir)
	at := func(name string) string { return fmt.Sprintf(`{"path":%q}`, filepath.Join(dir, name)) }
	call("write_file", fmt.Sprintf(`{"path":%q,"content":"Grüße"}`, filepath.Join(dir, "note.txt")))
	expect.Equal(t, "a text", call("read_text_file", at("note.txt")), Result{Text: "Grüße"})
	expect.Equal(t, "a missing file fails", call("read_text_file", at("absent")).IsError, true)

	for name, content := range map[string]string{"a.png": "\x89PNG\r\n\x1a\n" + strings.Repeat("x", 100), "a.pdf": "%PDF-" + strings.Repeat("x", 100)} {
		expect.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		result := call("read_media_file", at(name))
		var got []string
		for _, image := range result.Images {
			got = append(got, string(image.Data))
		}
		for _, file := range result.Files {
			got = append(got, string(file.Data))
		}
		expect.Equal(t, name, got, []string{content}, result.Text)
		expect.Equal(t, "base64 in the text", strings.Contains(result.Text, "eHh4"), false, result.Text)
	}
}

func TestTheMemoryServer(t *testing.T) {
	call := npmServer(t, "memory", map[string]string{"MEMORY_FILE_PATH": filepath.Join(t.TempDir(), "memory.jsonl")})
	call("create_entities", `{"entities":[{"name":"Ada","entityType":"person","observations":["likes tea"]}]}`)
	found := call("search_nodes", `{"query":"tea"}`).Text
	expect.Equal(t, "mentions of what was saved", strings.Count(found, "likes tea"), 1, found)
}
