package config

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"
)

var hostedURL = map[ProviderKind]string{
	KindOpenAI:          "https://api.openai.com/v1",
	KindOpenAIResponses: "https://api.openai.com/v1",
	KindAnthropic:       "https://api.anthropic.com",
}

// requireProvider lets a configuration that has only outside agents do without one.
func (c *validated) requireProvider(section value) {
	if len(c.providers) == 0 && (c.namesModel || len(c.agents) == 0) {
		section.fail("no provider is configured", `add an entry with a name and a kind: "openai", "openai-responses", "anthropic" or "echo"`)
	}
}

func readProvider(t *table, name string) Provider {
	kind := oneOf(t.get("kind").required("use one of: openai, openai-responses, anthropic, echo"), "", KindOpenAI, KindOpenAIResponses, KindAnthropic, KindEcho)
	baseURL := cmp.Or(t.get("base_url").baseURL(), hostedURL[kind])
	return Provider{
		Name:           name,
		Kind:           kind,
		BaseURL:        baseURL,
		APIKey:         t.get("api_key").secret(0),
		IdleTimeout:    t.get("idle_timeout").duration(60*time.Second, time.Millisecond),
		MaxTokensField: oneOf(t.get("max_tokens_field"), defaultMaxTokensField(baseURL), "max_tokens", "max_completion_tokens"),
		Retries:        t.get("retries").integer(2, 0),
		Cooldown:       t.get("cooldown").duration(30*time.Second, 0),
		MaxConcurrent:  t.get("max_concurrent").integer(0, 0),
		QueueTimeout:   t.get("queue_timeout").duration(5*time.Minute, time.Millisecond),
		Headers:        readHeaders(t.get("headers")),
	}
}

// OpenAI's newer models refuse max_tokens, and many compatible servers know nothing else.
func defaultMaxTokensField(baseURL string) string {
	if u, err := url.Parse(baseURL); err == nil && strings.EqualFold(u.Hostname(), "api.openai.com") {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

func (c *validated) readTranscriber(t *table) Model {
	field := t.get("model")
	model := c.readModel(field)
	cannot := func(p Provider) bool {
		return p.Name == model.Provider && p.Kind != KindOpenAI && p.Kind != KindOpenAIResponses
	}
	if field.present() && slices.ContainsFunc(c.providers, cannot) {
		field.fail("names a provider that cannot transcribe", `use one of kind "openai"`)
	}
	return model
}
