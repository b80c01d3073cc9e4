package knowledge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/chat/internal/builtin"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/folderindex"
	"github.com/parley/parley/wire"
)

const (
	maxHits       = 6
	maxQueryBytes = 1000
	maxPathBytes  = 4096
	maxPieceBytes = 64 << 10
)

var searchTool = provider.Tool{
	Name: "knowledge_search",
	Description: "Searches the organisation's documents, such as its handbook, policies and manuals, and returns the best passages. " +
		"Use it before you answer a question that they may cover. It matches words, not meanings: if nothing fits, try other words. " +
		"In your answer, name the file and the heading or page.",
	Schema: json.RawMessage(`{"type":"object","properties":{` +
		`"query":{"type":"string","description":"Words that the passage is likely to have, in the documents' language"}},"required":["query"]}`),
}

var readTool = provider.Tool{
	Name:        "knowledge_read",
	Description: "Reads a document that knowledge_search found, when a passage is not enough. A long one comes in pieces. With a folder's path, or /, it lists the documents there.",
	Schema: json.RawMessage(`{"type":"object","properties":{` +
		`"path":{"type":"string","description":"The path as knowledge_search gave it"},` +
		`"offset":{"type":"integer","description":"Where to start: the offset of a passage, or the one given for reading on. The default is 0"}},` +
		`"required":["path"]}`),
}

// Tools are offered to a caller who may consult at least one entry.
func (s *Service) Tools() []builtin.Tool {
	offered := func(caller builtin.Caller) bool { return len(s.allowed(caller)) > 0 }
	return []builtin.Tool{{Tool: searchTool, Offered: offered, Run: s.search}, {Tool: readTool, Offered: offered, Run: s.read}}
}

// roomFor is about a fifth of the agent's prompt, as for a piece of an upload.
func roomFor(entry config.Agent) int { return min(2*agent.MessageFileBytes(entry)/5, maxPieceBytes) }

func (s *Service) search(ctx context.Context, caller builtin.Caller, arguments json.RawMessage) (builtin.Result, error) {
	given, err := builtin.Decode[struct{ Query string }](arguments)
	if err != nil {
		return builtin.Result{}, err
	}
	if strings.TrimSpace(given.Query) == "" || len(given.Query) > maxQueryBytes {
		return builtin.Result{}, wire.Errorf(wire.CodeInvalidRequest, "give a query of a few words, and at most %d bytes", maxQueryBytes)
	}
	indexes, err := s.indexesFor(ctx, caller)
	if err != nil {
		return builtin.Result{}, err
	}
	results, err := folderindex.Search(ctx, indexes, given.Query, maxHits)
	if err != nil {
		return builtin.Result{}, err
	}
	return builtin.Result{Text: s.describeResults(results, roomFor(caller.Agent))}, nil
}

func (s *Service) read(ctx context.Context, caller builtin.Caller, arguments json.RawMessage) (builtin.Result, error) {
	// Some models write a number in quotes, which json.Number takes.
	given, err := builtin.Decode[struct {
		Path   string
		Offset json.Number
	}](arguments)
	if err != nil {
		return builtin.Result{}, err
	}
	offset, err := cmp.Or(given.Offset, "0").Int64()
	if err != nil || offset < 0 || given.Path == "" || len(given.Path) > maxPathBytes {
		return builtin.Result{}, wire.Errorf(wire.CodeInvalidRequest, "give the path as knowledge_search gave it, and any offset as a whole number from 0")
	}
	indexes, err := s.indexesFor(ctx, caller)
	if err != nil {
		return builtin.Result{}, err
	}
	all := catalogOf(ctx, indexes)
	matches := all.matching(given.Path)
	if len(matches) == 1 {
		return s.readDocument(ctx, matches[0], int(offset), roomFor(caller.Agent))
	}
	if len(matches) > 1 {
		return builtin.Result{}, wire.Errorf(wire.CodeInvalidRequest, "several documents have such a path, so give one of these:\n%s", listOf(matches, roomFor(caller.Agent)))
	}
	if below := all.below(given.Path); len(below) > 0 {
		return builtin.Result{Text: "That folder has these documents:\n" + listOf(below, roomFor(caller.Agent)) + all.caveat()}, nil
	}
	return builtin.Result{}, wire.Errorf(wire.CodeNotFound, "no document has that path; use one that knowledge_search gave%s", all.caveat())
}

func (s *Service) readDocument(ctx context.Context, d entry, offset, room int) (builtin.Result, error) {
	piece, err := d.index.Read(ctx, d.path, offset, room)
	switch {
	case errors.Is(err, folderindex.ErrNotFound):
		err = wire.Errorf(wire.CodeNotFound, "that document has been deleted or renamed; search again")
	case errors.Is(err, folderindex.ErrStale):
		err = wire.Errorf(wire.CodeNotFound, "that document has just changed, and is being indexed again; try later")
	case errors.Is(err, folderindex.ErrUnavailable):
		err = wire.Errorf(wire.CodeNotFound, "the documents of %s cannot be read now; try later", d.index.Name)
	case err != nil:
	case piece.Bytes == 0:
		err = wire.Errorf(wire.CodeInvalidRequest, "that document could not be read. %s", escape(piece.Problem))
	case piece.Text == "":
		err = wire.Errorf(wire.CodeInvalidRequest, "the offset is past the end of the document, which has %d bytes", piece.Bytes)
	}
	if err != nil {
		return builtin.Result{}, err
	}
	return builtin.Result{Text: s.describePiece(d.cited, piece)}, nil
}

// listOf names as many documents as fit, and says how many do not.
func listOf(documents []entry, room int) string {
	var list strings.Builder
	for i, d := range documents {
		if list.Len() > room/2 {
			fmt.Fprintf(&list, "and %d more. Search, or list a folder below this one.\n", len(documents)-i)
			break
		}
		list.WriteString(quoted(d.cited) + "\n")
	}
	return strings.TrimSuffix(list.String(), "\n")
}
