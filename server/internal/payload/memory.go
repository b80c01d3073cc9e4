package payload

import "bytes"

// MaxValues bounds the JSON values in one payload. Decoded, an empty object takes a hundred times its two bytes.
const MaxValues = 100_000

const (
	// copiesOfPayload are the decoded text, and the database driver's copies of it.
	copiesOfPayload = 3
	bytesPerValue   = 256
)

// Memory is what decoding a payload and acting on it may take. It counts values inside strings too, which is cheap and errs high.
func Memory(payload []byte) int { return MemoryWithout(payload, 0) }

// MemoryWithout is Memory for a payload of which so many bytes are never copied.
func MemoryWithout(payload []byte, uncopied int) int {
	values := 1 + bytes.Count(payload, []byte(",")) + bytes.Count(payload, []byte("{"))
	return copiesOfPayload*(len(payload)-uncopied) + bytesPerValue*min(values, MaxValues)
}

// Stage is a step in serving a request. Each has its own share of an owner's memory, so a request never waits for what it holds itself.
type Stage string

// The stages.
const (
	// Transferring is for bytes that move at the client's pace.
	Transferring Stage = "transferring"
	// Assembling is for a socket's packet whose binary parts are still to come, and for a body that has outgrown what was held for it.
	Assembling Stage = "assembling"
	// Queued is for a socket's event that has arrived whole, until it is answered.
	Queued Stage = "queued"
	// Working is for a payload that is decoded and acted on.
	Working Stage = "working"
)

// Of names an owner's share of the stage.
func (s Stage) Of(owner string) string { return string(s) + " " + owner }
