package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/samples"
)

// plainReader has children without the race detector, under which PDFium takes minutes to compile.
func plainReader(t *testing.T) *Reader {
	dir := t.TempDir()
	r := NewReader(dir)
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		r.program = filepath.Join(dir, "plain")
		if out, err := exec.Command("go", "test", "-c", "-race=false", "-vet=off", "-o", r.program).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	return r
}

func readInChild(ctx context.Context, r *Reader, file File) (reading Reading, content []byte, err error) {
	place, err := r.Enter(ctx, "ada")
	if err != nil {
		return reading, nil, err
	}
	defer place.Leave()
	err = place.Read(ctx, file, DefaultLimits, func(got Reading, made io.Reader) (err error) {
		reading = got
		content, err = io.ReadAll(made)
		return err
	})
	return reading, content, err
}

func fileOf(data []byte) File {
	return File{Name: "file", Size: int64(len(data)), Data: bytes.NewReader(data)}
}

func TestHeavyWorkInAChild(t *testing.T) {
	t.Parallel()
	r := plainReader(t)
	read := func(t *testing.T, data []byte) (Reading, string) {
		reading, content, err := readInChild(t.Context(), r, fileOf(data))
		expect.NoError(t, err)
		expect.Equal(t, "the content's length", int64(len(content)), reading.ContentBytes())
		return reading, string(content[:reading.TextBytes])
	}
	t.Run("pages stay apart, and a scanned one is an image", func(t *testing.T) {
		reading, text := read(t, samples.PDF("",
			samples.Page{Text: "First line\n[Page 9 of 9]"}, samples.Page{Scanned: true}, samples.Page{}, samples.Page{Scanned: true, Text: "Stamp"},
			samples.Page{Text: "Name:", Annotations: `<</Subtype/Widget/FT/Tx/T(name)/V(Ada)/Rect[0 0 9 9]>><</Subtype/Text/T(Bob)/Contents(Check)/Rect[0 0 9 9]>>`}))
		expect.Equal(t, "the text", text, "[Page 1 of 5]\nFirst line\n\\[Page 9 of 9]\n\n[Page 2 of 5, shown as an image]\n\n[Page 3 of 5]\n\n"+
			"[Page 4 of 5, shown as an image]\nStamp\n\n[Page 5 of 5]\nName:\nForm field \"name\": Ada\n\n[Comments]\nBob: Check\n")
		expect.Equal(t, "images, and where the first is", []any{len(reading.Images), text[reading.Images[0].At:][:7]}, []any{2, "[Page 2"})
	})
	t.Run("text that is upside down keeps its order", func(t *testing.T) {
		line := "BT /F 10 Tf 40 700 Td (first words of a line) Tj 100 0 Td (and its last) Tj ET 1 0 0 1 0 -20 cm "
		_, text := read(t, samples.PDF("", samples.Page{Operators: "-1 0 0 -1 612 792 cm " + strings.Repeat(line, 10)}))
		expect.Contains(t, text, "]\nfirst words of a line and its last\n")
	})
	t.Run("a scan is an image, unless its text is an OCR layer or fills it", func(t *testing.T) {
		lines := func(n int) string { return strings.Repeat("This copy was filed with the clerk of the court.\n", n) }
		reading, text := read(t, samples.PDF("",
			samples.Page{Scanned: true, Text: lines(8)},
			samples.Page{Scanned: true, Text: lines(8), Operators: "3 Tr"},
			samples.Page{Scanned: true, Text: lines(45)},
			samples.Page{Text: lines(8)}))
		expect.Contains(t, text, "[Page 1 of 4, shown as an image]\nThis copy")
		expect.Equal(t, "images", len(reading.Images), 1)
	})
	t.Run("a group counts by what it holds", func(t *testing.T) {
		stamp := strings.Repeat("This copy was filed with the clerk of the court.\n", 8)
		for content, images := range map[string]int{"BI /W 2 /H 1 /BPC 8 /CS /G /F /AHx ID 00ff> EI": 1, "0 0 1 1 re f": 0} {
			file := samples.PDF("", samples.Page{Operators: "q 306 0 0 396 0 0 cm /G Do Q", Text: stamp})
			file = bytes.Replace(file, []byte("/Resources<<"), []byte("/Resources<</XObject<</G 9 0 R>>"), 1)
			group := fmt.Sprintf("9 0 obj\n<</Subtype/Form/BBox[0 0 1 1]/Matrix[2 0 0 2 0 0]/Length %d>>\nstream\n%s\nendstream\nendobj\n", len(content), content)
			reading, _ := read(t, bytes.Replace(file, []byte("xref\n"), []byte(group+"xref\n"), 1))
			expect.Equal(t, content, len(reading.Images), images)
		}
	})
	t.Run("a stamp up the margin does not turn its scan", func(t *testing.T) {
		stamp := "BT /F 4 Tf 0 1 -1 0 20 20 Tm (" + strings.Repeat("filed ", 50) + ") Tj ET"
		reading, content, err := readInChild(t.Context(), r, fileOf(samples.PDF("", samples.Page{Scanned: true, Operators: stamp})))
		expect.NoError(t, err)
		size, _, err := image.DecodeConfig(bytes.NewReader(content[reading.TextBytes:]))
		expect.NoError(t, err)
		expect.Equal(t, "its height", size.Height, pageSide)
	})
	t.Run("the sender is told of embedded files", func(t *testing.T) {
		pinned := samples.PDF("", samples.Page{Text: "Invoice", Annotations: "<</Subtype/FileAttachment/FS(a.xml)/Rect[0 0 9 9]>>"})
		// PDFium mends the offsets that this moves.
		listed := bytes.Replace(samples.PDF("", samples.Page{Text: "Invoice"}),
			[]byte("/Catalog"), []byte("/Catalog/Names<</EmbeddedFiles<</Names[(a.xml)<</F(a.xml)>>]>>>>"), 1)
		for _, file := range [][]byte{pinned, listed} {
			reading, _ := read(t, file)
			expect.Equal(t, "the note", reading.Note, noteEmbedded)
		}
	})
	t.Run("a locked or damaged PDF is refused", func(t *testing.T) {
		locked, _ := read(t, samples.LockedPDF())
		damaged, _ := read(t, []byte("%PDF-1.7\nand no more"))
		expect.Equal(t, "readings", []Reading{locked, damaged}, []Reading{errLocked.reading(), errDamaged.reading()})
	})
	t.Run("a file that takes too much memory ends only its child", func(t *testing.T) {
		row := `<table:table-row table:number-rows-repeated="1000000"><table:table-cell><text:p>x</text:p></table:table-cell></table:table-row>`
		reading, _ := read(t, openDocumentWith(`<office:spreadsheet><table:table>`+strings.Repeat(row, 200)+`</table:table></office:spreadsheet>`))
		expect.Equal(t, "the reading", reading, errTooComplex.reading())
	})
}

func TestAFileThatNeedsNoChangeIsNotCopied(t *testing.T) {
	reading, content, err := readInChild(t.Context(), NewReader(""), fileOf([]byte("plain\n")))
	expect.NoError(t, err)
	expect.Equal(t, "the reading, and its content", []any{reading, string(content)}, []any{Reading{TextBytes: 6, Original: true}, ""})
}

func TestAFailureThatIsNotTheFilesIsAnError(t *testing.T) {
	broken := errors.New("the database is away")
	_, _, err := readInChild(t.Context(), NewReader(""), File{Size: 10, Data: iotest.ErrReader(broken)})
	expect.Equal(t, "a source that fails", err, broken)
	for _, program := range []string{filepath.Join(t.TempDir(), "missing"), "go"} {
		r := NewReader("")
		r.program = program
		_, _, err = readInChild(t.Context(), r, fileOf([]byte("text")))
		expect.Equal(t, "the program "+program+" is unavailable", errors.Is(err, ErrUnavailable), true)
	}
}

func TestAChildThatIsLostIsTriedAgainAFewTimes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the child is a shell script")
	}
	// The status 1 is that of a child in which PDFium did not start.
	for _, end := range []string{"kill -KILL $$", "exit 1"} {
		r := NewReader("")
		r.program = filepath.Join(t.TempDir(), "child")
		expect.NoError(t, os.WriteFile(r.program, []byte("#!/bin/sh\nprintf '"+greeting+"'\n"+end), 0o700))
		for range maxFailures {
			_, _, err := readInChild(t.Context(), r, fileOf([]byte("text")))
			expect.Equal(t, end+" is passing", errors.Is(err, ErrUnavailable), true)
		}
		r.program = ""
		for _, want := range []Reading{errGivenUp.reading(), {TextBytes: 4, Original: true}} {
			reading, _, err := readInChild(t.Context(), r, fileOf([]byte("text")))
			expect.NoError(t, err)
			expect.Equal(t, "the last outcome, and then that of a new copy", reading, want)
		}
	}
}

func TestLongFilesLeaveRoomForOthersAndForQuickOnes(t *testing.T) {
	r := NewReader("")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	var started []string
	for _, owner := range []string{"bob", "bob", "bob", "cy", "cy", "di", "ed"} {
		place, err := r.Enter(ended, owner)
		if err == nil {
			_, err = place.waitForChild(ended, false)
		}
		if err == nil {
			started = append(started, owner)
		}
	}
	expect.Equal(t, "who did not have to wait", started, []string{"bob", "bob", "cy", "di"})
	for name, data := range map[string][]byte{
		"scan": samples.PDF("", samples.Page{Scanned: true}), "late.pdf": []byte("a mail header\n%PDF-1.7"), "a.html": []byte("page"),
		"a.txt": samples.DOCX("", nil), "a.png": samples.PNG(8, 8), "long.txt": bytes.Repeat([]byte("a"), smallFileBytes+1),
	} {
		file := fileOf(data)
		file.Name = name
		quick, err := isQuick(&file)
		expect.NoError(t, err)
		expect.Equal(t, name+" may have the spare child", quick, false)
	}
	soon, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for range 2 {
		_, _, err := readInChild(soon, r, fileOf([]byte("hi")))
		expect.NoError(t, err)
	}
}
