package irc

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/markdowntest"
	"github.com/parley/parley/wire"
)

func TestCostlyMarkdownTakesLinearMemory(t *testing.T) {
	markdowntest.CheckRenderer(t, func(markdown string) string {
		return strings.Join(linesOf(wire.Message{Content: markdown, ContentKind: wire.ContentMarkdown}), "\n")
	})
}
