package e2e_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/harness"
	"github.com/parley/parley/internal/testing/samples"
)

func TestDocumentsAndPhotosReachTheModel(t *testing.T) {
	harness.UsePlainBinary(t)
	w := newWorld(t)
	type report struct {
		Readable bool
		Note     string
	}
	pdf := samples.PDF("", samples.Page{Text: "The rent is 950."}, samples.Page{Scanned: true})
	locked := postFile(w.api, "locked.pdf", "application/pdf", string(samples.LockedPDF()))
	equal(t, "the report", harness.Decode[report](locked), report{Note: "It is locked with a password. Save a copy without the password, and send that."})
	reply := w.api.Post("/api/chat", withFiles("look", uploadFile(w.api, "lease.pdf", "", string(pdf)), harness.Decode[upload](locked))).OK()
	contains(t, string(reply.Body), `"notices":[{"name":"locked.pdf","note":"It is locked`)
	contains(t, w.lastRequest().Last().Text, "[Page 1 of 2]\nThe rent is 950.", "[Page 2 of 2, shown as an image]", "It is locked")
	equal(t, "the scanned page", w.lastRequest().Last().Images, []string{"image/jpeg"})

	path := filepath.Join(t.TempDir(), "long.txt")
	must(t, os.WriteFile(path, []byte(strings.Repeat("a line of text\n", 14_000)), 0o600))
	terminal := w.Run("chat", "--file", path, "look")
	terminal.Succeed()
	contains(t, terminal.Stderr(), `["long.txt": It is too long (210 kB of text)`)

	encode := base64.StdEncoding.EncodeToString
	question := object{"model": "assistant", "messages": []object{
		{"role": "user", "content": []object{
			{"type": "file", "file": object{"filename": "lease.pdf", "file_data": encode(pdf)}},
			{"type": "image_url", "image_url": object{"url": "data:image/png;base64," + encode(samples.Noise(12<<20))}},
		}},
		{"role": "assistant", "content": "Seen."},
		{"role": "user", "content": "What is the rent?"},
	}}
	var bodies []string
	for range 2 {
		w.api.Post(completions, question).OK()
		bodies = append(bodies, string(w.lastRequest().Body))
	}
	earlier := w.lastRequest().Messages[0]
	contains(t, earlier.Text, "The rent is 950.")
	equal(t, "the page and the photo, and whether they fit in 5 MB", []any{strings.Join(earlier.Images, " "), len(bodies[0]) < 5_000_000}, []any{"image/jpeg image/jpeg", true})
	equal(t, "the same request gives the same prompt", bodies[0] == bodies[1], true)
}
