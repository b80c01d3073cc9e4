package folder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	maxDepth     = 32
	maxFileBytes = 100 << 20
	// maxNames counts files and folders of every kind.
	maxNames = 200_000
)

var (
	mediaExtensions = strings.Fields(`.png .jpg .jpeg .gif .webp .bmp .tif .tiff .heic .avif .ico .svg .mp3 .m4a .wav .ogg .flac
		.mp4 .mov .webm .mkv .avi .woff .woff2 .ttf .otf`)
	credentialExtensions = strings.Fields(".env .pem .key .p12 .pfx")
	// Copies of the configuration count too, such as parley.toml.bak.
	credentialPrefixes = strings.Fields("parley.toml parley.yaml parley.yml id_rsa id_ed25519 id_ecdsa")
	litterExtensions   = strings.Fields(".tmp .swp .crdownload .part")
	litterNames        = strings.Fields("thumbs.db desktop.ini __macosx node_modules $recycle.bin lost+found @eadir")
)

// Listing is what a folder holds.
type Listing struct {
	Files   []File
	LeftOut []Problem
	// Media counts the pictures, recordings and fonts, which have no text.
	Media int
}

type lister struct {
	Listing
	withheld []fs.FileInfo
	// withheldNames finds a withheld file also just after an editor has replaced it.
	withheldNames []string
	names         int
}

// List goes through the folder and all below it. The withheld files and folders are left out, under whatever name they appear.
func (f *Folder) List(ctx context.Context, withheld []string) (Listing, error) {
	var l lister
	for _, name := range withheld {
		info, err := os.Stat(name)
		if err == nil {
			l.withheld = append(l.withheld, info)
		}
		if err != nil || !info.IsDir() {
			l.withheldNames = append(l.withheldNames, f.pathTo(name))
		}
	}
	top, err := f.root.Stat(".")
	if err != nil {
		return Listing{}, err
	}
	if l.isWithheld(top, ".") {
		return Listing{}, errors.New("it is the gateway's data folder, or another entry's folder under a second name")
	}
	if err := l.walk(ctx, f.root, "", 0); err != nil {
		return Listing{}, err
	}
	if l.names > maxNames {
		l.leaveOut(".", fmt.Sprintf("It holds more than %d files and folders, and the rest were left out. Divide it among several entries.", maxNames))
	}
	return l.Listing, ctx.Err()
}

// pathTo returns a name's path from the folder, or "" if there is none.
func (f *Folder) pathTo(name string) string {
	relative, _ := filepath.Rel(f.root.Name(), name)
	return filepath.ToSlash(relative)
}

func (l *lister) isWithheld(info fs.FileInfo, at string) bool {
	return slices.Contains(l.withheldNames, at) || slices.ContainsFunc(l.withheld, func(w fs.FileInfo) bool { return os.SameFile(w, info) })
}

func (l *lister) leaveOut(at, reason string) { l.LeftOut = append(l.LeftOut, Problem{at, reason}) }

func (l *lister) walk(ctx context.Context, dir *os.Root, at string, depth int) error {
	names, err := namesIn(dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		l.names++
		if l.names > maxNames || ctx.Err() != nil {
			break
		}
		if isLitter(name) {
			continue
		}
		below := path.Join(at, name)
		if err := l.visit(ctx, dir, below, depth); err != nil && !errors.Is(err, fs.ErrNotExist) {
			l.leaveOut(below, cannotOpen(err))
		}
	}
	return nil
}

func namesIn(dir *os.Root) ([]string, error) {
	file, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	names, err := file.Readdirnames(maxNames + 1)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	slices.Sort(names)
	return names, err
}

// visit takes one name in dir, which is the last part of at.
func (l *lister) visit(ctx context.Context, dir *os.Root, at string, depth int) error {
	info, err := dir.Lstat(path.Base(at))
	if err != nil {
		return err
	}
	switch {
	case l.isWithheld(info, at):
		l.leaveOut(at, "It is the gateway's own configuration, key or data, or the folder of another [[knowledge]] entry.")
	case info.Mode()&fs.ModeSymlink != 0:
		l.leaveOut(at, "It is a symbolic link, which is not followed. Put the file or folder itself here.")
	case info.IsDir() && depth == maxDepth:
		l.leaveOut(at, fmt.Sprintf("It is more than %d folders deep.", maxDepth))
	case info.IsDir():
		return l.descend(ctx, dir, info, at, depth+1)
	case !info.Mode().IsRegular():
		l.leaveOut(at, "It is a pipe, a socket or a device.")
	case slices.Contains(mediaExtensions, extensionOf(at)):
		l.Media++
	case holdsCredentials(at):
		l.leaveOut(at, "Files with such a name usually hold credentials.")
	case info.Size() > maxFileBytes:
		l.leaveOut(at, fmt.Sprintf("It is larger than %s. Divide it.", humanize.IBytes(maxFileBytes)))
	default:
		l.Files = append(l.Files, File{Path: at, Stamp: stampOf(info), Size: info.Size()})
	}
	return nil
}

func (l *lister) descend(ctx context.Context, parent *os.Root, listed fs.FileInfo, at string, depth int) error {
	dir, err := parent.OpenRoot(path.Base(at))
	if err != nil {
		return err
	}
	defer dir.Close()
	opened, err := dir.Stat(".")
	if err != nil {
		return err
	}
	if !os.SameFile(listed, opened) {
		return ErrChanged
	}
	return l.walk(ctx, dir, at, depth)
}

func extensionOf(name string) string { return strings.ToLower(path.Ext(name)) }

// isLitter knows hidden files, and what editors, office programs and file servers leave behind.
func isLitter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, "~") ||
		(strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#")) ||
		slices.Contains(litterExtensions, extensionOf(name)) || slices.Contains(litterNames, strings.ToLower(name))
}

func holdsCredentials(at string) bool {
	name := strings.ToLower(path.Base(at))
	return slices.Contains(credentialExtensions, extensionOf(name)) ||
		slices.ContainsFunc(credentialPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
