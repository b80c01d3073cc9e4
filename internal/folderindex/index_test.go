package folderindex

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/parley/parley/internal/document"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/samples"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func newSource(t *testing.T, files map[string]string) Source {
	s := Source{Name: "k", Dir: t.TempDir(), DataDir: t.TempDir()}
	samples.WriteFiles(t, s.Dir, files)
	return s
}

// running is an index in fake time. read counts the texts that it has taken in.
type running struct {
	*Index
	stop func()
	read int
}

func start(t *testing.T, s Source, documents *document.Reader) *running {
	r := &running{}
	r.Index = New(s, documents, func(text string) string { r.read++; return text }, slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithCancel(t.Context())
	var run sync.WaitGroup
	run.Go(func() { r.Run(ctx) })
	r.stop = func() { cancel(); run.Wait() }
	t.Cleanup(r.stop)
	pass(time.Second)
	return r
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// find lists the paths of the hits, and then what kept the search from being whole.
func find(t *testing.T, query string, indexes ...*Index) string {
	t.Helper()
	results, err := Search(t.Context(), indexes, query, 3)
	must(t, err)
	var found []string
	for _, hit := range results.Hits {
		found = append(found, hit.Path)
	}
	if results.Incomplete != nil {
		found = append(found, "incomplete")
	}
	if results.Unavailable != nil {
		found = append(found, "unavailable")
	}
	return strings.Join(found, " ")
}

func TestItFollowsTheFolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSource(t, map[string]string{"a.md": "apples", "b.md": "beans", "c.md": "corn"})
		x := start(t, s, nil)
		in := func(name string) string { return filepath.Join(s.Dir, name) }

		before, err := os.Stat(in("a.md"))
		must(t, err)
		samples.WriteFiles(t, s.Dir, map[string]string{"a.md": "grapes"})
		if runtime.GOOS != "windows" {
			// As after cp -p, neither the size nor the time of modification shows the change.
			must(t, os.Chtimes(in("a.md"), before.ModTime(), before.ModTime()))
		}
		expect.Equal(t, "the old text, at once", find(t, "apples", x.Index), "")
		expect.Equal(t, "the new text", find(t, "grape", x.Index), "a.md")

		must(t, os.Remove(in("b.md")))
		if _, err := x.Read(t.Context(), "b.md", 0, 100); !errors.Is(err, ErrNotFound) {
			t.Errorf("reading a deleted file: %v", err)
		}
		must(t, os.Rename(in("c.md"), in("d.md")))
		samples.WriteFiles(t, s.Dir, map[string]string{"new/e.txt": "eggs"})
		pass(longestPause)
		expect.Equal(t, "an addition", find(t, "eggs", x.Index), "new/e.txt")
		expect.Equal(t, "a rename", find(t, "corn beans", x.Index), "d.md")

		must(t, os.Rename(s.Dir, s.Dir+"-away"))
		expect.Equal(t, "without the folder", find(t, "corn", x.Index), "unavailable")
		pass(longestPause)
		read := x.read
		must(t, os.Rename(s.Dir+"-away", s.Dir))
		pass(longestPause)
		expect.Equal(t, "with the folder back", find(t, "corn", x.Index), "d.md")
		expect.Equal(t, "files read again", x.read, read)
	})
}

func TestARestartReadsOnlyWhatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSource(t, map[string]string{"a.md": "apples", "b.md": "beans", "c.md": "corn"})
		start(t, s, nil).stop()
		samples.WriteFiles(t, s.Dir, map[string]string{"a.md": "apples", "b.md": "peas"})
		x := start(t, s, nil)
		expect.Equal(t, "files read", x.read, 1)
		expect.Equal(t, "hits", find(t, "apples beans corn", x.Index), "a.md c.md")
	})
}

func TestABadIndexIsBuiltAgain(t *testing.T) {
	execute := func(statement string) func(string) error {
		return func(file string) error {
			db, err := sql.Open("sqlite", file)
			if err == nil {
				defer db.Close()
				_, err = db.Exec(statement)
			}
			return err
		}
	}
	for name, spoil := range map[string]func(file string) error{
		"missing":         os.Remove,
		"overwritten":     func(file string) error { return os.WriteFile(file, bytes.Repeat([]byte("x"), 9000), 0o600) },
		"cut short":       func(file string) error { return os.Truncate(file, 5000) },
		"another version": execute(`PRAGMA user_version = 999; DELETE FROM terms`),
		"damaged inside":  execute(`DROP TABLE terms_data`),
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newSource(t, map[string]string{"a.md": "apples"})
			start(t, s, nil).stop()
			must(t, spoil(s.file()))
			x := start(t, s, nil)
			find(t, "apples", x.Index) // Some damage shows only in a search.
			pass(time.Second)
			expect.Equal(t, name, find(t, "apples", x.Index), "a.md")
		})
	}
}

func TestASearchSaysThatFilesAreStillToBeRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		documents := document.NewReader("")
		// These are all the places that folders have at the reader.
		first, err1 := documents.Enter(t.Context(), "knowledge")
		second, err2 := documents.Enter(t.Context(), "knowledge")
		must(t, err1, err2)
		defer second.Leave()
		x := start(t, newSource(t, map[string]string{"a.html": "<p>apples</p>", "b.md": "apples and pears"}), documents)
		expect.Equal(t, "while a document waits", find(t, "apples", x.Index), "b.md incomplete")
		first.Leave()
		pass(time.Second)
		expect.Equal(t, "after it", find(t, "apples", x.Index), "a.html b.md")
	})
}

func TestRanking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := map[string]string{
			"1.md": "# Food\nwe mention parking here", "2.md": "# Parking\nuse the north lot", "bicycles.md": "lock them up", "jp.md": "有給休暇は年に二十日です",
			"r1.md": "# Section\nthe zebra is slow", "r2.md": "# Section\nthe zebra is often", "z.md": "# Often\nthe last word",
		}
		// There are too many passages with "the" and "often" to score them all.
		files["filler.md"] = strings.Repeat("# Section\nthe thing is often\n", maxRanked+100) + strings.Repeat("# Section\nthe other is so\n", maxCounted)
		x := start(t, newSource(t, files), nil).Index
		for query, want := range map[string]string{
			"where is the parking?": "2.md 1.md", "bicycle": "bicycles.md", "休暇は何日": "jp.md", "the zebra, often": "r2.md r1.md z.md",
			"often": "z.md filler.md filler.md", `"unknown" NEAR( * ^`: "", "?": "",
		} {
			expect.Equal(t, query, find(t, query, x), want)
		}
		small := start(t, newSource(t, map[string]string{"best.md": "zebra parking"}), nil).Index
		expect.Equal(t, "two folders", find(t, "zebra parking", x, small), "best.md 2.md 1.md")
	})
}

func TestCheckAgreesWithAndWithoutAnIndex(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSource(t, map[string]string{"a.md": "apples", "empty.md": "", "a.png": "x", "b.html": "<p>beans</p>"})
		const want = "{2 0 1 [{empty.md It is empty.}]}"
		report, err := Check(t.Context(), s, document.NewReader(""))
		must(t, err)
		expect.Equal(t, "without", fmt.Sprint(report), want)
		start(t, s, document.NewReader(""))
		report, err = Check(t.Context(), s, nil) // It has no need of a reader.
		must(t, err)
		expect.Equal(t, "with", fmt.Sprint(report), want)
	})
}
