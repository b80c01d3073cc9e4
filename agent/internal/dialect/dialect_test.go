package dialect

import (
	"encoding/json"
	"testing"

	"github.com/parley/parley/agent/internal/quirk"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/testing/expect"
)

func turn(text string) []provider.Message {
	images := []provider.Image{{MimeType: "image/png"}}
	return []provider.Message{
		{Role: provider.RoleUser, Text: text},
		{Role: provider.RoleAssistant, Replay: []byte(`{}`), ToolCalls: []provider.ToolCall{{ID: "0", Name: "a.b"}, {ID: "0", Name: "c"}}},
		{Role: provider.RoleTool, ToolCallID: "0", Images: images},
		{Role: provider.RoleTool, ToolCallID: "0", Text: "second"},
		{Role: provider.RoleAssistant, Text: "done"},
	}
}

func TestEveryQuirkKeepsThePrefixAndTheOriginal(t *testing.T) {
	for q := quirk.ShortIDs; q <= quirk.NoTools; q <<= 1 {
		if q.String() == "" {
			t.Errorf("the quirk %b has no words", q)
		}
		req := provider.Request{System: "Be brief.", Quirks: q, Messages: append(turn("one"), turn("two")...)}
		before, err := json.Marshal(req.Messages)
		expect.NoError(t, err)
		longer := Apply(req, Protocol{}).Messages
		after, err := json.Marshal(req.Messages)
		expect.NoError(t, err)
		expect.Equal(t, "the original", string(after), string(before), q)

		req.Messages = turn("one")
		shorter := Apply(req, Protocol{}).Messages
		expect.Equal(t, "the prefix", longer[:len(shorter)], shorter, q)
	}
}

func TestResultsFollowTheirCallsNewIDs(t *testing.T) {
	got := Apply(provider.Request{Messages: turn("one")}, Protocol{ImagesInResults: true}).Messages
	calls := got[1].ToolCalls
	expect.Equal(t, "the IDs", []string{got[2].ToolCallID, got[3].ToolCallID}, []string{calls[0].ID, calls[1].ID})
	expect.Equal(t, "the first call", calls[0], provider.ToolCall{ID: "0", Name: "a_b", Arguments: "{}"})
	expect.Equal(t, "the second ID's length", len(calls[1].ID), 9)
}

func TestAFaultOfOneImageSaysNothingOfTheModel(t *testing.T) {
	for _, refusal := range []string{"Could not process image", "You uploaded an unsupported image.", "image exceeds 5 MB maximum", "invalid image input"} {
		expect.Equal(t, refusal, Remedies(refusal).String(), "")
	}
}

func TestAFailureIsNamedWhereItCannotBeFlagged(t *testing.T) {
	req := provider.Request{Messages: []provider.Message{
		{Role: provider.RoleUser, Text: "pay"},
		{Role: provider.RoleAssistant, ToolCalls: []provider.ToolCall{{ID: "1", Name: "pay", Arguments: "{}"}}},
		{Role: provider.RoleTool, ToolCallID: "1", Text: "invoice 42", IsError: true},
	}}
	expect.Equal(t, "with a flag", Apply(req, Protocol{ErrorsInResults: true}).Messages[2].Text, "invoice 42")
	expect.Equal(t, "without one", Apply(req, Protocol{}).Messages[2].Text, "Error: invoice 42")
	req.Quirks = quirk.CallsAsText
	expect.Contains(t, Apply(req, Protocol{ErrorsInResults: true}).Messages[2].Text, "Error: invoice 42")
}
