package config

import "slices"

// Knowledge is a [[knowledge]] entry: a folder that agents may search and read.
type Knowledge struct {
	Name string
	// Dir is absolute. It need not exist yet.
	Dir string
}

// Withheld lists what the entry must not serve, should its folder hold it: the gateway's own files, and the folders of the other
// entries, which may have other readers.
func (k Knowledge) Withheld(c Config) []string {
	paths := []string{c.Storage().Dir, c.Path(), c.Server().TLS.KeyFile}
	for _, other := range c.Knowledge() {
		if other.Dir != k.Dir {
			paths = append(paths, other.Dir)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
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
