package config

// DefaultModel is the model of a first run on a kind of provider, at its hosted address.
func DefaultModel(kind ProviderKind) string {
	return map[ProviderKind]string{
		KindAnthropic: defaultAnthropicModel, KindOpenAI: defaultOpenAIModel, KindOpenAIResponses: defaultOpenAIModel, KindEcho: "echo",
	}[kind]
}
