//go:build peers

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/fakemodel"
)

func TestConsoleReminders(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.config = strings.Replace(s.config, `tools = ["releases"]`, `tools = ["releases"], builtin = ["reminders"]`, 1)
	s.script = func(req *fakemodel.Request, stream *fakemodel.Stream) bool {
		if req.Last().Text == "deploy" {
			stream.ToolCall(fmt.Sprint("call", req.Number), "deploy", "{}")
		} else {
			setReminders(req, stream)
		}
		return true
	}
	s.play("suites/reminders")
}
