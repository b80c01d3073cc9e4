//go:build unix

package folder_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/parley/parley/internal/document"
	"github.com/parley/parley/internal/folder"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/samples"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func list(t *testing.T, dir string, withheld ...string) (*folder.Folder, folder.Listing) {
	f, err := folder.Open(dir)
	must(t, err)
	t.Cleanup(f.Close)
	listing, err := f.List(t.Context(), withheld)
	must(t, err)
	return f, listing
}

func TestWhatIsLeftOut(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	deep := strings.Repeat("d/", 33)
	samples.WriteFiles(t, outside, map[string]string{"secret.md": "x"})
	samples.WriteFiles(t, dir, map[string]string{
		"a.md": "x", "sub/B.TXT": "x", ".env": "x", ".git/config": "x", "~$a.docx": "x", "a.md~": "x", "Thumbs.db": "x", "logo.PNG": "x",
		"gateway.toml": "x", "parley.toml.bak": "x", "state/secret": "x", "tls.key": "x", "huge.txt": "", deep + "a.md": "x",
	})
	must(t, os.Symlink(outside, in("out")), os.Symlink("state/secret", in("link.md")), os.Link(in("gateway.toml"), in("twin.md")),
		syscall.Mkfifo(in("pipe.md"), 0o600), os.Truncate(in("huge.txt"), 101<<20))
	f, listing := list(t, dir, in("gateway.toml"), in("state"))
	var files, leftOut []string
	for _, file := range listing.Files {
		files = append(files, file.Path)
	}
	for _, problem := range listing.LeftOut {
		leftOut = append(leftOut, problem.Path)
	}
	expect.Equal(t, "files", files, []string{"a.md", "sub/B.TXT"})
	expect.Equal(t, "left out", leftOut, []string{
		strings.TrimSuffix(deep, "/"), "gateway.toml", "huge.txt", "link.md", "out", "parley.toml.bak", "pipe.md", "state", "tls.key", "twin.md",
	})
	expect.Equal(t, "media", listing.Media, 1)
	if _, err := f.List(t.Context(), []string{dir}); err == nil {
		t.Error("the data folder itself was listed")
	}
	if _, err := folder.Open(in("pipe.md")); err == nil {
		t.Error("a pipe was opened as a folder")
	}
}

func TestNothingIsSwappedInAfterTheListing(t *testing.T) {
	outside := t.TempDir()
	samples.WriteFiles(t, outside, map[string]string{"a.md": "secret"})
	for name, swap := range map[string]func(file string) error{
		"a link outwards":       func(file string) error { return os.Symlink(filepath.Join(outside, "a.md"), file) },
		"a link to what is hid": func(file string) error { return os.Symlink("../.hidden/a.md", file) },
		"a pipe":                func(file string) error { return syscall.Mkfifo(file, 0o600) },
		"a linked folder": func(file string) error {
			return errors.Join(os.Remove(filepath.Dir(file)), os.Symlink(".hidden", filepath.Dir(file)))
		},
	} {
		dir := t.TempDir()
		samples.WriteFiles(t, dir, map[string]string{"sub/a.md": "public", ".hidden/a.md": "secret"})
		f, listing := list(t, dir)
		file := filepath.Join(dir, "sub/a.md")
		must(t, os.Remove(file), swap(file))
		if content, err := f.Read(t.Context(), nil, listing.Files[0], ""); !errors.Is(err, folder.ErrChanged) {
			t.Errorf("%s gave %+v, %v", name, content, err)
		}
	}
}

func TestTextReadsTheSameHoweverItIsSaved(t *testing.T) {
	dir := t.TempDir()
	samples.WriteFiles(t, dir, map[string]string{
		"clean.md": "# é\na\n", "bom.MD": "\ufeff# é\r\na\r\n", "mac.md": "# é\ra\r", "windows.md": "# \xe9\r\na\r\n",
		"utf16.md": "\xff\xfe#\x00 \x00\xe9\x00\n\x00a\x00\n\x00",
	})
	f, listing := list(t, dir)
	expect.Equal(t, "files", len(listing.Files), 5)
	for _, file := range listing.Files {
		content, err := f.Read(t.Context(), nil, file, "")
		must(t, err)
		expect.Equal(t, file.Path, content.Text, "# é\na\n")
	}
}

func TestLongTextAndWhatCannotBeRead(t *testing.T) {
	dir := t.TempDir()
	long := strings.Repeat("é line\n", 200_000)
	samples.WriteFiles(t, dir, map[string]string{
		"long.txt": long, "blank.md": " \n", "cut.docx": "PK\x03\x04", "picture": string(samples.PNG(8, 8)),
	})
	f, listing := list(t, dir)
	got := map[string]string{}
	for _, file := range listing.Files {
		content, err := f.Read(t.Context(), document.NewReader(""), file, "")
		must(t, err)
		got[file.Path] = strings.Replace(content.Text, long, "all of it", 1) + content.Problem
	}
	expect.Equal(t, "outcomes", got, map[string]string{
		"long.txt": "all of it", "blank.md": "It is empty.", "cut.docx": "It is damaged or incomplete. Save or export it again.",
		"picture": "It has no text, and pictures and scans are not read. Save a scan with text recognition (OCR).",
	})
}
