package config

// Knowledge is a [[knowledge]] entry: a folder that agents may search and read.
type Knowledge struct {
	Name string
	// Dir is absolute. It need not exist yet.
	Dir string
}

func (c *validated) Knowledge() []Knowledge { return c.knowledge }

// Knowledge is [Config.Knowledge] of the configuration in force.
func (c *Current) Knowledge() []Knowledge { return c.snapshot().Knowledge() }

func readKnowledge(t *table, name string) Knowledge {
	return Knowledge{Name: name, Dir: t.get("dir").required(`name a folder, such as "./handbook"`).path("")}
}

func (c *validated) knowledgeNames() []string {
	return names(c.knowledge, func(k Knowledge) string { return k.Name })
}

func (c *validated) readKnowledgeName(v value) string {
	return v.reference("knowledge", c.knowledgeNames())
}
