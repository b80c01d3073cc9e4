package agui

import (
	"bytes"
	"encoding/json"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

const (
	// A patch costs time in proportion to the state, so deltas are applied in batches, and within a budget for the run.
	batchOperations = 256
	maxPatchWork    = 256 << 20

	stateTooLarge = "The agent's state has grown too large to keep, so its next run starts with none from here."
	patchSkipped  = "A change to the agent's state could not be applied, so its next run may start from an older state."
)

// sharedState is the agent's state, as its snapshots and deltas leave it.
type sharedState struct {
	value json.RawMessage
	// trouble is a notice for the sender if value is not what the agent means it to be.
	trouble string

	pending      []jsonpatch.Patch
	operations   int
	pendingBytes int
	work         int
}

func (s *sharedState) replace(snapshot json.RawMessage) {
	*s = sharedState{work: s.work}
	s.set(snapshot)
}

func (s *sharedState) set(value json.RawMessage) {
	var fields map[string]json.RawMessage
	if len(value) > maxStateBytes && json.Unmarshal(value, &fields) == nil {
		// LangGraph's state repeats the thread, files and all, and it does not read that part back.
		delete(fields, "messages")
		value, _ = marshal(fields)
	}
	if len(value) > maxStateBytes {
		value = nil
		s.trouble = stateTooLarge
	}
	s.value = value
}

func (s *sharedState) patch(delta json.RawMessage) {
	if s.trouble == stateTooLarge {
		return
	}
	patch, err := jsonpatch.DecodePatch(delta)
	if err != nil {
		s.trouble = patchSkipped
		return
	}
	s.pending = append(s.pending, patch)
	s.operations += len(patch)
	s.pendingBytes += len(delta)
	if s.operations >= batchOperations || s.pendingBytes >= maxStateBytes {
		s.current()
	}
}

// current applies the pending deltas. Like the protocol's own client, it skips one that does not apply, and goes on.
func (s *sharedState) current() json.RawMessage {
	pending := s.pending
	s.pending, s.operations, s.pendingBytes = nil, 0, 0
	if len(pending) == 0 || s.apply(slices.Concat(pending...)) {
		return s.value
	}
	for _, patch := range pending {
		if s.trouble != stateTooLarge && !s.apply(patch) {
			s.trouble = patchSkipped
		}
	}
	return s.value
}

// apply changes nothing unless all of the patch applies.
func (s *sharedState) apply(patch jsonpatch.Patch) (applied bool) {
	// The library panics on some patches that involve a null.
	defer func() { _ = recover() }()
	options := jsonpatch.NewApplyOptions()
	options.SupportNegativeIndices = false
	options.EscapeHTML = false
	// Each copy can double the state.
	options.AccumulatedCopySizeLimit = maxStateBytes
	value := orEmpty(s.value)
	for batch := range slices.Chunk(patch, batchOperations) {
		s.work += len(value)
		if s.work > maxPatchWork {
			return false
		}
		var err error
		if value, err = batch.ApplyWithOptions(bytes.TrimSpace(value), options); err != nil {
			return false
		}
	}
	s.set(value)
	return true
}
