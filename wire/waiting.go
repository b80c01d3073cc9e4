package wire

// EventAgentWaiting says that a turn waits in a queue.
const EventAgentWaiting = "agent:waiting"

// WaitReason says what a turn waits for.
type WaitReason string

// What a turn can wait for. A later release may add more.
const (
	// WaitForModel means that the model's provider serves as many calls as it can.
	WaitForModel WaitReason = "model"
	// WaitForMemory means that the gateway builds as many prompts as its memory allows.
	WaitForMemory WaitReason = "memory"
	// WaitForRecovery means that the gateway crashed during this turn and others, and runs them one by one to find the cause.
	WaitForRecovery WaitReason = "recovery"
	// WaitForAgent means that all of an outside agent's processes are at work.
	WaitForAgent WaitReason = "agent"
)

// Describe words the reason for the sender.
func (r WaitReason) Describe() string {
	if r == WaitForModel {
		return "Waiting for the model, which is busy…"
	}
	if r == WaitForAgent {
		return "Waiting for the agent, which is busy…"
	}
	return "Waiting for the gateway, which is busy…"
}

// AgentWaiting says that the attempt waits in a queue. It goes on by itself with its next event, and can be stopped meanwhile.
type AgentWaiting struct {
	ConversationID string     `json:"conversationId"`
	Reason         WaitReason `json:"reason"`
	Cursor         string     `json:"cursor"`
}

func (AgentWaiting) EventName() string { return EventAgentWaiting }
func (AgentWaiting) event()            {}
