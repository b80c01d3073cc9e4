package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

// Load reads the file at path. With an empty path it takes PARLEY_CONFIG, then parley.toml, parley.yaml or
// parley.yml in the working folder, and failing those builds a one-agent configuration from the environment.
// A faulty or unreadable configuration is an *Error.
func Load(path string) (Config, error) {
	if path == "" {
		path = findFile()
	}
	if path == "" {
		return fromEnvironment()
	}
	data, err := readBounded(path)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, &Error{Path: path, Problems: []Problem{{"", fmt.Sprintf("it cannot be read (%v)", err), "check --config or PARLEY_CONFIG"}}}
	}
	return Parse(path, data)
}

// Parse validates data as the content of the file at path, whose extension gives the format
// and whose folder is where relative paths start. A faulty configuration is an *Error.
func Parse(path string, data []byte) (Config, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("locate %s: %w", path, err)
	}
	document, problem := parseDocument(path, data)
	if problem != nil {
		return nil, &Error{Path: path, Problems: []Problem{*problem}}
	}
	c, problems := validate(document, filepath.Dir(absolute))
	if problems != nil {
		return nil, &Error{Path: path, Problems: problems, storage: &c.storage}
	}
	c.path = absolute
	return c, nil
}

func findFile() string {
	if path := os.Getenv("PARLEY_CONFIG"); path != "" {
		return path
	}
	for _, name := range []string{"parley.toml", "parley.yaml", "parley.yml"} {
		// Lstat, so that a dangling link is reported and not passed over for the defaults.
		if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			return name
		}
	}
	return ""
}

func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileBytes+1))
}

func parseDocument(path string, data []byte) (map[string]any, *Problem) {
	if len(data) > maxFileBytes {
		return nil, &Problem{"", "it is larger than the limit of 1 MiB", "check that this is the configuration file"}
	}
	text, err := decodeText(data)
	if err != nil {
		return nil, &Problem{lineKey(bytes.Count(text, []byte("\n")) + 1), "the text is not UTF-8", "save the file as UTF-8"}
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".toml":
		return parseTOML(text)
	case ".yaml", ".yml":
		return parseYAML(text)
	}
	return nil, &Problem{"", "its extension names no known format", "end the name with .toml, .yaml or .yml"}
}

// decodeText reads UTF-8, or what a byte order mark names, with either line ending. Beside an error it returns the text before the fault.
func decodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}
