package clip

import (
	"fmt"
	"strings"
)

// titleLength is in characters.
const titleLength = 80

// Title names a conversation after the start of its first message, which costs no model call.
func Title(message string) string {
	start := fmt.Sprintf("%.*s", titleLength, strings.TrimSpace(message))
	return strings.Join(strings.Fields(start), " ")
}
