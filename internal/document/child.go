package document

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// A process with childVariable is a child. The argument is for whoever lists processes. It also makes a program that was
// not taken over stop at an unknown flag, instead of starting a second gateway.
const (
	childVariable = "PARLEY_FILE_READER"
	childArgument = "--file-reader"
	greeting      = "parley file reader\n"
)

// These statuses blame the file. No other end of a child does.
const (
	// exitCrashed is the Go runtime's, as when the stack overflows.
	exitCrashed    = 2
	exitOverMemory = 3
)

// request is the first line of a child's input, and the file follows it. The output is the greeting, a line with the
// Reading, and the content.
type request struct {
	Name, MimeType string
	Size           int64
	Limits         Limits
	CacheDir       string
}

func init() {
	if os.Getenv(childVariable) == "" {
		return
	}
	limitProcess()
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	go watchMemory()
	if err := serve(os.Stdin, os.Stdout); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// watchMemory ends the process once it holds too much. Unlike a limit of the system's, this works on every platform.
func watchMemory() {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > maxMemory {
			os.Exit(exitOverMemory)
		}
	}
}

func serve(stdin io.Reader, stdout io.Writer) error {
	if _, err := io.WriteString(stdout, greeting); err != nil {
		return err
	}
	input := bufio.NewReader(stdin)
	line, err := input.ReadBytes('\n')
	if err != nil {
		return err
	}
	var req request
	if err := json.Unmarshal(line, &req); err != nil {
		return err
	}
	data := make([]byte, req.Size)
	if _, err := io.ReadFull(input, data); err != nil {
		return err
	}
	reading, content, err := read(req, data)
	if err != nil {
		return err
	}
	reading.Original = !reading.Unreadable && reading.ContentBytes() == req.Size && bytes.Equal(bytes.Join(content, nil), data)
	if err := json.NewEncoder(stdout).Encode(reading); err != nil || reading.Original {
		return err
	}
	for _, piece := range content {
		if _, err := stdout.Write(piece); err != nil {
			return err
		}
	}
	return nil
}
