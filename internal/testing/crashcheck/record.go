package crashcheck

import "time"

// Record is all that was seen of a run.
type Record struct {
	Conversations []*Conversation
	Reminders     []Reminders
	ModelCalls    []ModelCall
	// ToolCalls are the calls that reached the tool, and Approvals the moments at which senders first said yes to one.
	ToolCalls, Approvals []Act
	// Planned names the kinds of disruption that the run was to have.
	Planned     []string
	Disruptions []Disruption
	// Budget is nil if the budget's period ended during the run.
	Budget *Budget
}

// Surface is a way to reach the gateway.
type Surface string

// The surfaces.
const (
	Socket   Surface = "Socket.IO"
	REST     Surface = "REST"
	Discord  Surface = "Discord"
	Telegram Surface = "Telegram"
)

var surfaces = []Surface{Socket, REST, Discord, Telegram}

// Conversation is one sender's.
type Conversation struct {
	Name    string
	Surface Surface
	// Acknowledged holds the messages in the order sent.
	Acknowledged []string
	Stored       []Message
	// Events is what a Socket.IO client was sent, over all its connections.
	Events []Event
	// Answers holds the outcome that a REST sender got for each message.
	Answers map[string]Answer
	// Platform is nil for a client's conversation.
	Platform *Platform
}

// Platform is what a chat shows in the end.
type Platform struct {
	// Shown has the bot's texts, and Files its files, each in order.
	Shown []string
	Files []ShownFile
	// HasKeys says that the platform takes idempotency keys, so a repeated send is a fault.
	HasKeys bool
}

// ShownFile is a file that the bot has posted in a chat.
type ShownFile struct {
	Content string
	// After is the number of the chat's texts that stand above it.
	After int
}

// Message is an entry of the stored history.
type Message struct {
	Role, Content, Status, TurnID string
	CreatedAt                     time.Time
	Error                         struct{ Code string }
	// Files holds what a download of each attachment gave.
	Files []string
}

// Event is a Socket.IO event.
type Event struct {
	Name, TurnID, Text, Status, Reason, Code string
	Attempt                                  int
}

// Answer is a turn's outcome over REST. A failed one has a Code, and its text does not count.
type Answer struct {
	Status, Text, Code string
	// Files counts those that the reply named.
	Files int
}

// ModelCall is a request that the model, or the outside agent, answered with text or with an error.
type ModelCall struct {
	Number  int
	Message string
	// History names the messages that the prompt mentioned, and Revision is the system prompt's.
	History  []string
	Revision int
	// Attached is the text that came behind the message, and ToolResult what the model was told of its call.
	Attached, ToolResult string
	// Broken says that the model was scripted to fail this call, and Full that it had no room for it.
	Broken, Full bool
	// Tokens is the usage that the model reports at the end of its reply.
	Tokens int
}

// Act is something done for a message.
type Act struct {
	Message string
	At      time.Time
}

// Disruption is a fault that was injected.
type Disruption struct {
	Name     string
	From, To time.Time
	// MayCause lists the codes with which a turn that it meets may fail.
	MayCause []string
	// Revision is set by a reload. It is the system prompt's, which every node has from To on.
	Revision int
}

// Budget is the cap on the messages of the kind Metered. The run ends by sending those one at a time, until one is refused.
type Budget struct {
	// Booked is what the gateway's usage report says.
	Cap, Booked int
}
