package child

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/parley/parley/internal/panics"
)

// MaxLogLine is how much of a line of a program's is worth logging.
const MaxLogLine = 16 << 10

// readLines gives the start of each line that is not empty to use, until the reader ends.
func readLines(r io.Reader, use func(string)) {
	lines := bufio.NewReaderSize(r, MaxLogLine)
	for {
		line, err := lines.ReadSlice('\n')
		if text := string(bytes.TrimSpace(line)); text != "" {
			// If the log itself fails, there is nowhere to say so.
			_ = panics.Catch(func() error {
				use(text)
				return nil
			})
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		if err != nil {
			return
		}
	}
}
