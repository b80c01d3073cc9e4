package document

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/parley/parley/internal/fair"
)

const (
	// maxChildren run at once. An owner gets a second one only while half of them are free.
	maxChildren = 4
	// One more child is kept for plain text of up to smallFileBytes, so that it does not wait for slow files.
	smallFileBytes = 256 << 10
	placesPerOwner = 2
	maxHeaderBytes = 1 << 20
)

// ErrUnavailable says that a child could not do its work, through no fault of the file. Trying again may help.
var ErrUnavailable = errors.New("the file reader did not run")

// errChildLost is the ErrUnavailable of a child that had begun its work.
var errChildLost = fmt.Errorf("%w to its end", ErrUnavailable)

// File is what a Reader reads. Name and MimeType are the sender's word, and count for less than the bytes.
type File struct {
	Name, MimeType string
	Size           int64
	Data           io.Reader
}

// Reader starts the child processes. It is safe for concurrent use.
type Reader struct {
	cacheDir string
	// places limits each owner. The children, and the spare one for quick files, are shared by all.
	places, children, spare *fair.Pool
	failures                failures
	// program is empty for the running one.
	program string
}

// NewReader starts nothing yet. The compiled PDF library is kept in the folder "cache" of dataDir, which nobody else may
// write to. If dataDir is empty or cannot be written, each PDF takes some seconds more.
func NewReader(dataDir string) *Reader {
	cacheDir := ""
	if dataDir != "" {
		cacheDir = filepath.Join(dataDir, "cache")
	}
	return &Reader{
		cacheDir: cacheDir,
		places:   fair.NewPool(func(_, held, _ int) bool { return held < placesPerOwner }),
		children: fair.NewPool(func(_, held, used int) bool { return used < maxChildren/2 || (held == 0 && used < maxChildren) }),
		spare:    fair.NewPool(fair.UpTo(1)),
	}
}

// Place is the right to have one file read at a time.
type Place struct {
	reader *Reader
	owner  string
	hold   *fair.Hold
}

// Enter waits for the owner's earlier files, or until ctx ends. The caller must Leave the Place.
func (r *Reader) Enter(ctx context.Context, owner string) (Place, error) {
	hold, err := r.places.Acquire(ctx, owner, 1)
	return Place{reader: r, owner: owner, hold: hold}, err
}

// Leave gives the Place up.
func (p Place) Leave() { p.hold.Release() }

// Read waits for the owner's turn, has a file parsed, and calls keep once with the outcome and its content. The content is empty
// if the Reading is Original. A file that cannot be read is no error. An error is that of keep, file.Data or ctx, or wraps
// ErrUnavailable. A file that has lost maxFailures children is not tried again, and its outcome says so.
func (p Place) Read(ctx context.Context, file File, limits Limits, keep func(Reading, io.Reader) error) error {
	key := p.keyOf(file)
	if p.reader.failures.count(key) >= maxFailures {
		p.reader.failures.forget(key)
		return keep(errGivenUp.reading(), strings.NewReader(""))
	}
	quick, err := isQuick(&file)
	if err != nil {
		return err
	}
	turn, err := p.waitForChild(ctx, quick)
	if err != nil {
		return err
	}
	defer turn.Release()
	err = p.readInChild(ctx, file, limits, keep)
	switch {
	case err == nil:
		p.reader.failures.forget(key)
	case errors.Is(err, errChildLost) && ctx.Err() == nil:
		p.reader.failures.add(key)
	}
	return err
}

func (p Place) keyOf(file File) fileKey {
	return fileKey{owner: p.owner, name: file.Name, size: file.Size}
}

// isQuick reports whether a file is short plain text. Any other kind can be small and still take a minute.
// It replaces file.Data, to put back the bytes that it looks at.
func isQuick(file *File) (bool, error) {
	if file.Size > smallFileBytes {
		return false, nil
	}
	head, err := io.ReadAll(io.LimitReader(file.Data, pdfHeadBytes))
	file.Data = io.MultiReader(bytes.NewReader(head), file.Data)
	sniffed, extension := sniff(file.Name, head)
	return strings.HasPrefix(sniffed, "text/") && !hasPDFHeader(head) && !isHTML(file.MimeType, extension, sniffed), err
}

// waitForChild gives a quick file the spare child, if that is free before another.
func (p Place) waitForChild(ctx context.Context, quick bool) (*fair.Hold, error) {
	if !quick {
		return p.reader.children.Acquire(ctx, p.owner, 1)
	}
	shared := p.reader.children.Request(p.owner, 1, time.Now())
	if shared.IsGranted() {
		return shared, nil
	}
	spare := p.reader.spare.Request(p.owner, 1, time.Now())
	select {
	case <-shared.Granted():
		spare.Release()
		return shared, nil
	case <-spare.Granted():
		shared.Release()
		return spare, nil
	case <-ctx.Done():
		shared.Release()
		spare.Release()
		return nil, context.Cause(ctx)
	}
}

func (p Place) readInChild(ctx context.Context, file File, limits Limits, keep func(Reading, io.Reader) error) error {
	input := &watchedReader{Reader: file.Data}
	child, err := p.reader.start(ctx, request{Name: file.Name, MimeType: file.MimeType, Size: file.Size, Limits: limits}, input)
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %w", ErrUnavailable, err))
	}
	defer child.end()
	overdue := time.AfterFunc(killTime, child.kill)
	reading, err := child.header()
	inTime := overdue.Stop()
	if err == nil {
		content := &exactReader{source: child.output, left: reading.ContentBytes()}
		if reading.Original {
			content.left = 0
		}
		return keep(reading, content)
	}
	child.end()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case input.err != nil:
		return input.err
	case !child.greeted:
		return fmt.Errorf("%w: %w (%s)", ErrUnavailable, err, child.cmd.ProcessState)
	case !inTime || child.crashed():
		return keep(errTooComplex.reading(), strings.NewReader(""))
	}
	// It was killed from outside, or PDFium did not start. Neither says anything of the file.
	return fmt.Errorf("%w: %w (%s)", errChildLost, err, child.cmd.ProcessState)
}

// process is a running child.
type process struct {
	cmd    *exec.Cmd
	output *bufio.Reader
	kill   context.CancelFunc
	// greeted says that this package took the process over, so that a later crash is the file's doing.
	greeted bool
}

func (r *Reader) start(ctx context.Context, req request, data io.Reader) (*process, error) {
	program, err := r.executable()
	if err != nil {
		return nil, err
	}
	req.CacheDir = r.cacheDir
	encoded, _ := json.Marshal(req) // Texts and numbers always encode.
	ctx, kill := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, program)
	cmd.Args = []string{os.Args[0], childArgument}
	cmd.Env = []string{childVariable + "=1", "GOMAXPROCS=2"}
	cmd.Stdin = io.MultiReader(strings.NewReader(string(encoded)+"\n"), data)
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		kill()
		return nil, err
	}
	return &process{cmd: cmd, output: bufio.NewReader(output), kill: kill}, nil
}

func (r *Reader) executable() (string, error) {
	switch {
	case r.program != "":
		return r.program, nil
	case runtime.GOOS == "linux":
		// This is still the running program after an upgrade has replaced its file.
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// header skips whatever the program's other initialisers print before the greeting.
func (p *process) header() (reading Reading, err error) {
	for !p.greeted {
		line, err := p.line()
		if err != nil {
			return reading, fmt.Errorf("the program ended before the reader began: %w", err)
		}
		p.greeted = strings.HasSuffix(line, greeting)
	}
	line, err := p.line()
	if err != nil {
		return reading, err
	}
	return reading, json.Unmarshal([]byte(line), &reading)
}

func (p *process) line() (string, error) {
	var line []byte
	for len(line) < maxHeaderBytes {
		piece, err := p.output.ReadSlice('\n')
		line = append(line, piece...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return string(line), err
		}
	}
	return "", bufio.ErrTooLong
}

// crashed reports whether the file ended the child. SIGKILL does not count: the system sends it whoever took the memory.
func (p *process) crashed() bool {
	status := p.cmd.ProcessState.ExitCode()
	return status == exitCrashed || status == exitOverMemory
}

// end may be called twice.
func (p *process) end() {
	p.kill()
	_ = p.cmd.Wait() // ProcessState tells how it ended.
}

// watchedReader keeps a read's failure, which exec would hide behind the child's exit status.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(into []byte) (int, error) {
	n, err := w.Reader.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

// exactReader fails if its source ends early.
type exactReader struct {
	source io.Reader
	left   int64
}

func (e *exactReader) Read(into []byte) (int, error) {
	if e.left == 0 {
		return 0, io.EOF
	}
	n, err := e.source.Read(into[:min(int64(len(into)), e.left)])
	e.left -= int64(n)
	if err != nil && e.left > 0 {
		return n, fmt.Errorf("%w: its output broke off", errChildLost)
	}
	return n, nil
}
