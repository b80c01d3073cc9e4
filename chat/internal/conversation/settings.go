package conversation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/people"
	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// Agents lists the agents that the user may talk to, in the order of the configuration.
func (s *Service) Agents(who auth.Principal) []config.Agent {
	agents := slices.DeleteFunc(slices.Clone(s.Config.Agents()), func(agent config.Agent) bool { return s.CheckOffered(who, agent.ID) != nil })
	for i := range agents {
		agents[i] = s.Offers.withModels(agents[i])
	}
	return agents
}

// Agent returns a configured agent, with the models that it offers itself.
func (s *Service) Agent(id string) (config.Agent, bool) {
	agent, ok := s.Config.Agent(id)
	return s.Offers.withModels(agent), ok
}

// CheckOffered refuses an agent that the user may not talk to. It ignores the token's scopes, so that one which only reads is shown its user's agents.
func (s *Service) CheckOffered(who auth.Principal, agentID string) error {
	who.Scopes = nil
	return s.People.Allow(who.Subject(), config.ActionChat, store.Conversation{AgentID: agentID})
}

// defaultAgent is the first that the user may talk to, or else the first of all.
func (s *Service) defaultAgent(who auth.Principal) string {
	agents := s.Config.Agents()
	for _, agent := range agents {
		if s.CheckOffered(who, agent.ID) == nil {
			return agent.ID
		}
	}
	return agents[0].ID
}

// AgentFor names the agent that answers the sender. On a channel the binding chooses it, also in an attached chat.
func AgentFor(sender people.Sender, c store.Conversation) string {
	if sender.Origin != nil {
		return sender.Origin.Route.LogicalAgentID
	}
	return c.AgentID
}

// MayChat refuses a sender who may not talk to that agent in the conversation.
func (s *Service) MayChat(sender people.Sender, c store.Conversation, agentID string) error {
	c.AgentID = agentID
	return s.People.Allow(sender.Subject(), config.ActionChat, c)
}

// Settings returns what the sender's next turn in the conversation would run with, and refuses as MayChat does.
// An empty agentID means the one that AgentFor names.
func (s *Service) Settings(sender people.Sender, c store.Conversation, agentID string) (Settings, error) {
	agentID = cmp.Or(agentID, AgentFor(sender, c))
	agent, ok := s.Agent(agentID)
	if !ok {
		return Settings{}, wire.Errorf(wire.CodeInvalidRequest, "there is no agent %.64q: choose one from /api/providers/models as agentId", agentID)
	}
	return SettingsOf(agent, c.Model, c.Thinking), s.MayChat(sender, c, agentID)
}

// Settings are the agent, model and thinking level that a turn runs with.
type Settings struct {
	Agent    config.Agent
	Model    config.Model
	Thinking wire.ThinkingLevel
}

// SettingsOf applies a stored choice of model and thinking level. The agent's own stand in where there is none,
// or where the model is no longer among the agent's.
func SettingsOf(agent config.Agent, model string, thinking wire.ThinkingLevel) Settings {
	settings := Settings{Agent: agent, Model: agent.Model, Thinking: cmp.Or(thinking, agent.Thinking)}
	if i := slices.IndexFunc(agent.Models, func(m config.Model) bool { return m.String() == model }); i >= 0 {
		settings.Model = agent.Models[i]
	}
	return settings
}

// ChooseModel picks among the agent's models. Either argument may be empty, and the ID may have the form "provider/model".
func (s *Settings) ChooseModel(providerName, modelID string) error {
	for _, m := range append([]config.Model{s.Model}, s.Agent.Models...) {
		if (providerName == "" || providerName == m.Provider) && (modelID == "" || modelID == m.ID || modelID == m.String()) {
			s.Model = m
			return nil
		}
	}
	return wire.Errorf(wire.CodeInvalidRequest, "agent %s offers only these models: %s", s.Agent.ID, strings.Join(s.ModelNames(), ", "))
}

// ModelNames lists the agent's models as "provider/model".
func (s *Settings) ModelNames() []string {
	names := make([]string, len(s.Agent.Models))
	for i, m := range s.Agent.Models {
		names[i] = m.String()
	}
	return names
}

// Info is the event that tells a client these settings, for the conversation that it calls name.
func (s *Settings) Info(name string) wire.SessionInfo {
	info := wire.SessionInfo{
		ConversationID: name, AgentID: s.Agent.ID, Provider: s.Model.Provider, ModelID: s.Model.ID,
		ThinkingLevel: s.Thinking, AvailableThinkingLevels: wire.ThinkingLevels(),
	}
	if s.Agent.Outside != nil {
		info.ThinkingLevel, info.AvailableThinkingLevels = wire.ThinkingOff, []wire.ThinkingLevel{wire.ThinkingOff}
	}
	return info
}
