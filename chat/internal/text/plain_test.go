package text_test

import (
	"testing"

	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/internal/testing/expect"
)

func TestPlainLineCarriesNoMarkup(t *testing.T) {
	expect.Equal(t, "line", text.PlainLine("2*3\n [a](b)"), `2\*3 \[a\](b)`)
}
