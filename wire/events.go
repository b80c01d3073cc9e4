package wire

// The events that the gateway sends.
const (
	EventMessageAck       = "message:ack"
	EventSessionInfo      = "session:info"
	EventAgentStart       = "agent:start"
	EventAgentText        = "agent:text"
	EventAgentThinking    = "agent:thinking"
	EventToolStart        = "agent:tool:start"
	EventToolEnd          = "agent:tool:end"
	EventAgentEnd         = "agent:end"
	EventError            = "error"
	EventCommandResult    = "command:result"
	EventCommandsManifest = "commands:manifest"
	EventSystemReload     = "system:reload"
)

// Event is a payload that the gateway sends, over Socket.IO or SSE.
//
//sumtype:decl
type Event interface {
	EventName() string
	event()
}

// MessageAck says that a message is stored.
type MessageAck struct {
	ConversationID string    `json:"conversationId"`
	MessageID      MessageID `json:"messageId"`
	TurnID         TurnID    `json:"turnId,omitempty"`
	// Cursor stands just before the reply, so a client that drops now can still resume.
	Cursor    string `json:"cursor,omitempty"`
	Duplicate bool   `json:"duplicate,omitempty"`
}

// SessionInfo gives a conversation's model and thinking level.
type SessionInfo struct {
	ConversationID          string          `json:"conversationId"`
	AgentID                 string          `json:"agentId"`
	Provider                string          `json:"provider"`
	ModelID                 string          `json:"modelId"`
	ThinkingLevel           ThinkingLevel   `json:"thinkingLevel"`
	AvailableThinkingLevels []ThinkingLevel `json:"availableThinkingLevels"`
}

// AgentStart opens an attempt at a reply. Exactly one AgentEnd follows it.
type AgentStart struct {
	ConversationID string `json:"conversationId"`
	TurnID         TurnID `json:"turnId"`
	Attempt        int    `json:"attempt"`
	Cursor         string `json:"cursor,omitempty"`
}

// AgentText is the next piece of the reply.
type AgentText struct {
	ConversationID string `json:"conversationId"`
	Text           string `json:"text"`
	Cursor         string `json:"cursor"`
}

// AgentThinking is the next piece of the model's reasoning, which is no part of the reply.
type AgentThinking AgentText

// ToolStart says that the agent calls a tool.
type ToolStart struct {
	ConversationID string `json:"conversationId"`
	ToolCallID     string `json:"toolCallId"`
	ToolName       string `json:"toolName"`
	Cursor         string `json:"cursor"`
}

// ToolEnd says that a tool call is over.
type ToolEnd struct {
	ConversationID string `json:"conversationId"`
	ToolCallID     string `json:"toolCallId"`
	ToolName       string `json:"toolName"`
	IsError        bool   `json:"isError"`
	Cursor         string `json:"cursor"`
}

// TurnStatus is how an attempt ended.
type TurnStatus string

// After StatusRetrying a client discards the attempt's text: the reply starts again.
const (
	StatusCompleted TurnStatus = "completed"
	StatusFailed    TurnStatus = "failed"
	StatusAborted   TurnStatus = "aborted"
	StatusRetrying  TurnStatus = "retrying"
)

// AgentEnd closes an attempt.
type AgentEnd struct {
	ConversationID string     `json:"conversationId"`
	TurnID         TurnID     `json:"turnId"`
	Status         TurnStatus `json:"status"`
	Cursor         string     `json:"cursor"`
	// Usage is absent when the provider reported none.
	Usage *Usage `json:"usage,omitempty"`
	// Truncated says that the model stopped at its output cap.
	Truncated bool `json:"truncated,omitempty"`
	// Filtered says that the model refused to answer, or that the provider's content filter ended the answer.
	Filtered bool `json:"filtered,omitempty"`
}

// Usage is what a turn consumed.
type Usage struct {
	Provider string       `json:"provider"`
	ModelID  string       `json:"modelId"`
	Tokens   Tokens       `json:"tokens"`
	Cost     float64      `json:"cost"`
	Context  ContextUsage `json:"context"`
}

// Tokens counts a turn's tokens. Input leaves out the cached ones.
type Tokens struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cacheRead"`
	CacheWrite int64 `json:"cacheWrite"`
	Total      int64 `json:"total"`
}

// ContextUsage says how full the agent's context window was.
type ContextUsage struct {
	Percent float64 `json:"percent"`
	Window  int     `json:"window"`
}

// ErrorEvent reports a refusal, or why a turn failed.
type ErrorEvent struct {
	ConversationID string `json:"conversationId,omitempty"`
	TurnID         TurnID `json:"turnId,omitempty"`
	Error          string `json:"error"`
	Code           Code   `json:"code"`
}

// CommandResult answers a command.
type CommandResult struct {
	ConversationID string         `json:"conversationId"`
	Command        string         `json:"command"`
	Success        bool           `json:"success"`
	Message        string         `json:"message,omitempty"`
	Data           map[string]any `json:"data,omitempty"`
}

// CommandsManifest lists the commands, on connect.
type CommandsManifest struct {
	Manifest CommandList `json:"manifest"`
}

// SystemReload lists the commands again, after the configuration changed.
type SystemReload CommandsManifest

// CommandList is the body of a CommandsManifest.
type CommandList struct {
	Version  int           `json:"version"`
	Commands []CommandInfo `json:"commands"`
	Skills   []CommandInfo `json:"skills"`
}

// CommandInfo describes one command.
type CommandInfo struct {
	Name        string   `json:"name"`
	Aliases     []string `json:"aliases"`
	Description string   `json:"description"`
	Scope       string   `json:"scope"`
	Execution   string   `json:"execution"`
	Available   bool     `json:"available"`
}

func (MessageAck) EventName() string       { return EventMessageAck }
func (SessionInfo) EventName() string      { return EventSessionInfo }
func (AgentStart) EventName() string       { return EventAgentStart }
func (AgentText) EventName() string        { return EventAgentText }
func (AgentThinking) EventName() string    { return EventAgentThinking }
func (ToolStart) EventName() string        { return EventToolStart }
func (ToolEnd) EventName() string          { return EventToolEnd }
func (AgentEnd) EventName() string         { return EventAgentEnd }
func (ErrorEvent) EventName() string       { return EventError }
func (CommandResult) EventName() string    { return EventCommandResult }
func (CommandsManifest) EventName() string { return EventCommandsManifest }
func (SystemReload) EventName() string     { return EventSystemReload }

func (MessageAck) event()       {}
func (SessionInfo) event()      {}
func (AgentStart) event()       {}
func (AgentText) event()        {}
func (AgentThinking) event()    {}
func (ToolStart) event()        {}
func (ToolEnd) event()          {}
func (AgentEnd) event()         {}
func (ErrorEvent) event()       {}
func (CommandResult) event()    {}
func (CommandsManifest) event() {}
func (SystemReload) event()     {}
