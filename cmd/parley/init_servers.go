package main

import (
	"slices"

	"github.com/parley/parley/config"
)

// modelServer is a server that init offers by name.
type modelServer struct {
	name string
	kind config.ProviderKind
	// baseURL is empty where it is the kind's default, and keyVariable for a server that needs no key.
	baseURL, keyVariable string
	// contextTokens is set for a server that cuts a longer prompt without saying so.
	contextTokens int
}

var modelServers = []modelServer{
	{name: "anthropic", kind: config.KindAnthropic, keyVariable: "ANTHROPIC_API_KEY"},
	{name: "openai", kind: config.KindOpenAI, keyVariable: "OPENAI_API_KEY"},
	{name: "openai-responses", kind: config.KindOpenAIResponses, keyVariable: "OPENAI_API_KEY"},
	{name: "gemini", kind: config.KindOpenAI, baseURL: "https://generativelanguage.googleapis.com/v1beta/openai", keyVariable: "GEMINI_API_KEY"},
	{name: "mistral", kind: config.KindOpenAI, baseURL: "https://api.mistral.ai/v1", keyVariable: "MISTRAL_API_KEY"},
	{name: "deepseek", kind: config.KindOpenAI, baseURL: "https://api.deepseek.com", keyVariable: "DEEPSEEK_API_KEY"},
	{name: "openrouter", kind: config.KindOpenAI, baseURL: "https://openrouter.ai/api/v1", keyVariable: "OPENROUTER_API_KEY"},
	{name: "ollama", kind: config.KindOpenAI, baseURL: "http://127.0.0.1:11434/v1", contextTokens: 4096},
	{name: "vllm", kind: config.KindOpenAI, baseURL: "http://127.0.0.1:8000/v1"},
	{name: "llama.cpp", kind: config.KindOpenAI, baseURL: "http://127.0.0.1:8080/v1"},
	{name: "lmstudio", kind: config.KindOpenAI, baseURL: "http://127.0.0.1:1234/v1"},
	{name: "echo", kind: config.KindEcho},
}

func modelServerNames() (names []string) {
	for _, s := range modelServers {
		names = append(names, s.name)
	}
	return names
}

// modelServerNamed returns the zero value for an unknown name.
func modelServerNamed(name string) modelServer {
	if i := slices.Index(modelServerNames(), name); i >= 0 {
		return modelServers[i]
	}
	return modelServer{}
}

// isLocal reports whether people run the server themselves, so that it may need minutes to load a model.
func (s modelServer) isLocal() bool { return s.baseURL != "" && s.keyVariable == "" }
