package slack

import (
	"testing"

	"github.com/parley/parley/internal/testing/markdowntest"
)

func TestCostlyMarkdownTakesLinearMemory(t *testing.T) {
	markdowntest.CheckRenderer(t, toMrkdwn)
	markdowntest.CheckRenderer(t, toMarkdown)
	markdowntest.CheckSplitter(t, splitter().Split)
}
