package a2a

import (
	"context"
	"encoding/json"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/agent/internal/large"
)

// standIn is an event that the SDK can read in either binding.
const standIn = `{"jsonrpc":"2.0","result":{"task":{}},"task":{}}`

// incoming is what one call of the client has read from the agent, and still uses. It reaches the filter in a request's context.
type incoming struct {
	*large.Claim
	// aside is a large event for which the SDK was given standIn. The SDK would keep its buffers until the stream ends.
	aside sdk.Event
}

type incomingKey struct{}

// withIncoming is needed by every request. The caller must release the claim.
func (c *Client) withIncoming(ctx context.Context, alive func()) (context.Context, *incoming) {
	in := &incoming{Claim: c.places.Claim(alive)}
	return context.WithValue(ctx, incomingKey{}, in), in
}

func incomingOf(ctx context.Context) *incoming { return ctx.Value(incomingKey{}).(*incoming) }

// setAside returns what the SDK is to read of an event. One that cannot be decoded here will end its stream there.
func (in *incoming) setAside(data []byte) []byte {
	if len(data) <= large.Bytes {
		return data
	}
	var wrapped struct{ Result *sdk.StreamResponse }
	var bare sdk.StreamResponse
	switch {
	case json.Unmarshal(data, &wrapped) == nil && wrapped.Result != nil:
		in.aside = wrapped.Result.Event
	case json.Unmarshal(data, &bare) == nil:
		in.aside = bare.Event
	default:
		return data
	}
	return []byte(standIn)
}

// restore returns the event that the SDK's stands for.
func (in *incoming) restore(event sdk.Event) sdk.Event {
	if in.aside != nil {
		event = in.aside
	}
	in.aside = nil
	return event
}
