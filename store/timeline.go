package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"
)

// MarkKind says what a Mark records.
type MarkKind string

// The kinds of mark.
const (
	MarkStarted MarkKind = "started"
	MarkModel   MarkKind = "model"
	MarkAgent   MarkKind = "agent"
	MarkTool    MarkKind = "tool"
	MarkPart    MarkKind = "part"
	MarkWait    MarkKind = "wait"
)

// Mark is something that happened to a turn or to a delivery. It holds no text of a message.
type Mark struct {
	Kind MarkKind `json:"kind"`
	// At is when it began, in Unix milliseconds. Took and FirstToken are milliseconds from then.
	At         int64  `json:"at"`
	Took       int64  `json:"took,omitempty"`
	FirstToken *int64 `json:"firstToken,omitempty"`
	// Name is that of the model, the tool or what was waited for, and Number that of the attempt or part.
	Name    string `json:"name,omitempty"`
	Number  int    `json:"number,omitempty"`
	Failure string `json:"failure,omitempty"`
	// Reason is what a model's provider said of the failure, without secrets or the prompt's words.
	Reason string `json:"reason,omitempty"`
}

// Timeline is kept as lines of JSON, so that a statement can add to it without reading it.
type Timeline []Mark

// Value implements driver.Valuer.
func (t Timeline) Value() (driver.Value, error) {
	var text strings.Builder
	lines := json.NewEncoder(&text)
	for _, mark := range t {
		if err := lines.Encode(mark); err != nil {
			return nil, err
		}
	}
	return text.String(), nil
}

// Scan implements sql.Scanner.
func (t *Timeline) Scan(src any) error {
	text, ok := src.(string)
	if !ok {
		return fmt.Errorf("a timeline holds %T", src)
	}
	for line := range strings.Lines(text) {
		var mark Mark
		if err := json.Unmarshal([]byte(line), &mark); err != nil {
			return err
		}
		*t = append(*t, mark)
	}
	return nil
}
