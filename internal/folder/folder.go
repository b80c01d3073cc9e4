// Package folder lists the documents in a folder, and reads their text.
//
// Guarantees:
//   - Nothing outside the folder is opened, and no symbolic link inside it is followed.
//   - A file is read only if it is still the one that was listed, so nothing can be swapped in between the two.
//   - Hidden files, withheld paths and what is not a regular file are never read.
//   - Whatever else is left out is named, with the reason.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Folder is an open folder. It is safe for concurrent use.
type Folder struct{ root *os.Root }

// Open follows a symbolic link in dir itself. Open a folder anew for each job, since it may have been replaced.
func Open(dir string) (*Folder, error) {
	// Opening a named pipe would wait for a writer.
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", dir)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &Folder{root}, nil
}

// Close ends its use.
func (f *Folder) Close() { _ = f.root.Close() } // Nothing was written.

// File is a regular file as it was listed.
type File struct {
	// Path starts in the folder, and has slashes.
	Path string
	// Stamp changes whenever the file does.
	Stamp string
	Size  int64
}

// Unchanged reports whether a path still holds the file with this Stamp.
func (f *Folder) Unchanged(path, stamp string) bool {
	info, err := f.root.Lstat(path)
	return err == nil && info.Mode().IsRegular() && stampOf(info) == stamp
}

func stampOf(info fs.FileInfo) string {
	id, changed := identity(info)
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), id, changed.UnixNano())
}

// Problem says why a file or a folder, or a part of it, was left out.
type Problem struct {
	Path string
	// Reason is in whole sentences.
	Reason string
}

// Display is a path as people type it. macOS stores an accent apart from its letter, and old archives have names that are not UTF-8.
func Display(path string) string { return norm.NFC.String(strings.ToValidUTF8(path, "\uFFFD")) }

// cannotOpen words a system's error without its path.
func cannotOpen(err error) string {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Sprintf("It cannot be opened: %v.", err)
}
