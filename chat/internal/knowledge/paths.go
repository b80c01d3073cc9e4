package knowledge

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/parley/parley/internal/folder"
	"github.com/parley/parley/internal/folderindex"
)

// entry is a document in an index.
type entry struct {
	index *folderindex.Index
	// path is the one in the index, and cited the one that a model is given.
	path, cited string
}

func cite(source, path string) string { return source + "/" + folder.Display(path) }

// catalog has the documents that one caller may read.
type catalog struct {
	documents []entry
	// partial says that there may be others.
	partial bool
}

func catalogOf(ctx context.Context, indexes []*folderindex.Index) (c catalog) {
	for _, index := range indexes {
		paths, complete, err := index.Paths(ctx)
		c.partial = c.partial || !complete || err != nil
		for _, p := range paths {
			c.documents = append(c.documents, entry{index, p, cite(index.Name, p)})
		}
	}
	return c
}

func (c catalog) caveat() string {
	if c.partial {
		return "\nSome documents are still being indexed, or cannot be reached now."
	}
	return ""
}

func (c catalog) where(holds func(cited string) bool) (documents []entry) {
	for _, d := range c.documents {
		if holds(d.cited) {
			documents = append(documents, d)
		}
	}
	slices.SortFunc(documents, func(a, b entry) int { return strings.Compare(a.cited, b.cited) })
	return documents
}

// matching returns the documents that a path may mean, under the strictest reading that finds any.
func (c catalog) matching(given string) []entry {
	if exact := c.where(func(cited string) bool { return cited == given }); exact != nil {
		return exact
	}
	for _, wanted := range spellings(given) {
		for _, matches := range []func(string) bool{
			func(cited string) bool { return cited == wanted },
			func(cited string) bool { return cited[strings.Index(cited, "/")+1:] == wanted },
			func(cited string) bool { return strings.HasSuffix(cited, "/"+wanted) },
			func(cited string) bool {
				return strings.HasSuffix("/"+strings.TrimSuffix(cited, path.Ext(cited)), "/"+wanted)
			},
		} {
			if found := c.where(func(cited string) bool { return matches(strings.ToLower(cited)) }); found != nil && wanted != "" {
				return found
			}
		}
		// A folder's name must not be taken for a file's.
		if c.below(wanted) != nil {
			break
		}
	}
	return nil
}

// below returns the documents in a folder, at any depth.
func (c catalog) below(given string) []entry {
	wanted := tidy(given)
	return c.where(func(cited string) bool {
		return wanted == "" || strings.Contains("/"+strings.ToLower(cited), "/"+wanted+"/")
	})
}

// spellings are a path as it is, as a link would have it, and without a heading after it.
func spellings(given string) []string {
	all := []string{tidy(given)}
	if decoded, err := url.PathUnescape(given); err == nil {
		given = decoded
		all = append(all, tidy(given))
	}
	for _, mark := range []string{"#", " > "} {
		before, _, _ := strings.Cut(given, mark)
		all = append(all, tidy(before))
	}
	return slices.Compact(all)
}

// tidy keeps "..", which then matches no document.
func tidy(given string) string {
	given = strings.Trim(given, " \t\n\"'`")
	parts := strings.FieldsFunc(given, func(r rune) bool { return r == '/' || r == '\\' })
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "." })
	return strings.ToLower(folder.Display(strings.Join(parts, "/")))
}
