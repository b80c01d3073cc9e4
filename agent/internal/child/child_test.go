package child

import (
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/expect"
)

func TestWindowsPassesWhatItsProgramsNeed(t *testing.T) {
	expect.Equal(t, "SYSTEMROOT is inherited", slices.Contains(inheritedVariables("windows"), "SYSTEMROOT"), true)
}

func TestStderrIsGivenInWholeLinesOfBoundedLength(t *testing.T) {
	long := strings.Repeat("x", MaxLogLine)
	var lines []string
	readLines(strings.NewReader("one\r\n\n"+long+long+"y\nlast"), func(line string) { lines = append(lines, line) })
	expect.Equal(t, "the lines", lines, []string{"one", long, "last"})
}
