package a2a

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/url"
	"path"
	"slices"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/internal/origin"
	"github.com/parley/parley/internal/outside"
)

// maxFiles ends a flood. The host has its own, lower limit on what a reply keeps.
const maxFiles = 1000

// file has either data or a url. title is its artifact's name.
type file struct {
	name, title, mimeType string
	url                   string
	data                  []byte
	isRaw                 bool
}

func (f file) digest() string { return digest(f.name, f.url, string(f.data)) }

func (f file) size() int {
	return len(f.name) + len(f.title) + len(f.mimeType) + len(f.url) + len(f.data)
}

// continues reports whether f is the next piece of a file: it has the same name, or neither a name nor a type.
func (f file) continues(last file) bool {
	isSame := f.name != "" && f.name == last.name
	isBare := f.name == "" && f.mimeType == ""
	return f.isRaw && last.isRaw && (isSame || isBare)
}

func joinChunks(files, more []file) []file {
	for _, f := range more {
		if last := len(files) - 1; last >= 0 && f.continues(files[last]) {
			files[last].data = append(files[last].data, f.data...)
		} else {
			files = append(files, f)
		}
	}
	return files
}

// heldFiles are those of artifacts that may yet grow or be replaced, in the order of their arrival.
type heldFiles []heldArtifact

type heldArtifact struct {
	id    sdk.ArtifactID
	files []file
}

// take removes an artifact's files, and returns them.
func (h *heldFiles) take(id sdk.ArtifactID) []file {
	i := slices.IndexFunc(*h, func(a heldArtifact) bool { return a.id == id })
	if i < 0 {
		return nil
	}
	files := (*h)[i].files
	*h = slices.Delete(*h, i, i+1)
	return files
}

func (h heldFiles) exceed(limit int) bool {
	var count, bytes int
	for _, artifact := range h {
		count += len(artifact.files)
		bytes += len(artifact.id)
		for _, f := range artifact.files {
			bytes += f.size()
		}
	}
	return count > maxFiles || bytes > limit
}

// hold keeps an artifact's files back until it is whole. If there is no more room, the other artifacts are taken to be.
func (r *reply) hold(ctx context.Context, id sdk.ArtifactID, files []file, appends bool) error {
	if appends && len(files) == 0 {
		return nil
	}
	earlier := r.held.take(id)
	if !appends {
		earlier = nil
	}
	if len(files) == 0 {
		return nil
	}
	own := heldArtifact{id: id, files: joinChunks(earlier, files)}
	if (heldFiles{own}).exceed(r.heldLimit) {
		return outside.Errorf(outside.Failed, "one of its artifacts is too large")
	}
	if append(r.held, own).exceed(r.heldLimit) {
		if err := r.release(ctx); err != nil {
			return err
		}
	}
	r.held = append(r.held, own)
	return nil
}

// release shows all the files that are held back.
func (r *reply) release(ctx context.Context) error {
	held := r.held
	r.held = nil
	for _, artifact := range held {
		if err := r.showFiles(ctx, artifact.files); err != nil {
			return err
		}
	}
	return nil
}

func (r *reply) showFiles(ctx context.Context, files []file) error {
	for _, f := range files {
		key := f.digest()
		if r.seen[key] {
			continue
		}
		r.seen[key] = true
		r.fileCount++
		if r.fileCount > maxFiles {
			return outside.Errorf(outside.Failed, "it sent more than %d files", maxFiles)
		}
		if err := r.showFile(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

func (r *reply) showFile(ctx context.Context, f file) error {
	name := cmp.Or(f.name, f.title)
	if f.url == "" {
		return r.host.File(ctx, name, f.mimeType, f.data)
	}
	if data, mimeType, ok := readDataURL(f.url); ok {
		return r.host.File(ctx, name, cmp.Or(f.mimeType, mimeType), data)
	}
	if data, mimeType, ok := r.fetch(ctx, f.url); ok {
		return r.host.File(ctx, cmp.Or(f.name, lastSegment(f.url), f.title), cmp.Or(f.mimeType, mimeType), data)
	}
	if name == "" {
		return r.write("", f.url)
	}
	return r.write("", name+": "+f.url)
}

func readDataURL(address string) (data []byte, mimeType string, ok bool) {
	rest, isData := strings.CutPrefix(address, "data:")
	mimeType, encoded, isBase64 := strings.Cut(rest, ";base64,")
	if !isData || !isBase64 {
		return nil, "", false
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	return data, mimeType, err == nil
}

func lastSegment(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	_, name := path.Split(parsed.Path)
	return name
}

// fetch downloads a file from the agent's own origin, under the configured name or the one in its card.
func (r *run) fetch(ctx context.Context, link string) (data []byte, mimeType string, ok bool) {
	own := r.agent.address
	address, err := own.Parse(link)
	if err != nil {
		return nil, "", false
	}
	declared, err := own.Parse(r.agent.declared)
	if err != nil {
		return nil, "", false
	}
	if !origin.Same(address, own) && !origin.Same(address, declared) {
		return nil, "", false
	}
	// An address under the card's name moves as the endpoint has.
	if !origin.Same(address, own) {
		address.Path = strings.TrimSuffix(own.Path, declared.Path) + address.Path
	}
	address.Scheme = own.Scheme
	address.User = own.User
	address.Host = own.Host
	data, mimeType, err = r.client.download(ctx, address, r.client.options.FileBytes)
	return data, mimeType, err == nil
}
