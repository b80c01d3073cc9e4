package config

import "slices"

// BuiltinServer stands for the built-in tools wherever a tool server is named, as in the access rule "builtin/send_file".
const BuiltinServer = "builtin"

// BuiltinSet is a group of built-in tools that an agent may have.
type BuiltinSet string

// The sets.
const (
	BuiltinMemory    BuiltinSet = "memory"
	BuiltinReminders BuiltinSet = "reminders"
	BuiltinHistory   BuiltinSet = "history"
	BuiltinFiles     BuiltinSet = "files"
)

// Has reports whether the agent has a set of built-in tools.
func (a Agent) Has(set BuiltinSet) bool { return slices.Contains(a.Builtin, set) }

// HasBuiltin reports whether the agent has any built-in tool.
func (a Agent) HasBuiltin() bool { return len(a.Builtin) > 0 || len(a.Knowledge) > 0 }

// IsBuiltin reports whether, for this agent, a server's name means the built-in tools. For another it may mean a [[tools]] entry.
func (a Agent) IsBuiltin(server string) bool { return server == BuiltinServer && a.HasBuiltin() }

func (c *validated) readBuiltin(t *table, agent *Agent) {
	listed := seen{}
	agent.Builtin = each(t.get("builtin"), func(v value) BuiltinSet {
		set := oneOf(v, "", BuiltinMemory, BuiltinReminders, BuiltinHistory, BuiltinFiles)
		listed.add(v, string(set), "list each set once")
		return set
	})
	consulted := seen{}
	agent.Knowledge = each(t.get("knowledge"), func(v value) string {
		name := c.readKnowledgeName(v)
		consulted.add(v, name, "list each entry once")
		return name
	})
	if agent.HasBuiltin() && slices.Contains(agent.Tools, BuiltinServer) {
		t.get("tools").fail(`names a server "builtin", which is also the name of this agent's built-in tools`, "rename that [[tools]] entry")
	}
}
