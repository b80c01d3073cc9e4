package telegram

import (
	"testing"

	"github.com/parley/parley/internal/testing/markdowntest"
)

func TestCostlyMarkdownTakesLinearMemory(t *testing.T) {
	markdowntest.CheckRenderer(t, toHTML)
	markdowntest.CheckSplitter(t, markdownStyle().split)
}
