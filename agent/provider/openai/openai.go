// Package openai speaks chat completions and the Responses API, to OpenAI and to the servers that imitate it.
package openai

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/parley/parley/agent/internal/dialect"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/internal/exchange"
	"github.com/parley/parley/agent/provider/internal/responses"
)

const defaultBaseURL = "https://api.openai.com/v1"

type completions struct {
	client         *exchange.Client
	maxTokensField string
}

// New returns a provider for the server at opts.BaseURL, such as http://localhost:11434/v1, or for OpenAI.
func New(opts provider.Options) provider.Provider {
	return &completions{client: newClient(opts, "chat/completions"), maxTokensField: opts.MaxTokensField}
}

// NewResponses is New for the Responses API. Nothing is stored at the server.
func NewResponses(opts provider.Options) provider.Provider {
	return responses.Provider{Client: newClient(opts, "responses")}
}

func newClient(opts provider.Options, path string) *exchange.Client {
	key := strings.TrimSpace(opts.APIKey)
	header := http.Header{}
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	return exchange.NewClient(exchange.Endpoint{
		URL: exchange.JoinURL(cmp.Or(opts.BaseURL, defaultBaseURL), path), Header: header, Configured: opts.Header, APIKey: key, IdleTimeout: opts.IdleTimeout,
	})
}

// Stream makes one chat completion request, with the guarantees of provider.Provider.
func (p *completions) Stream(ctx context.Context, req provider.Request, emit func(provider.Delta) error) (provider.Result, error) {
	req = dialect.Apply(req, dialect.Protocol{})
	images := &exchange.Images{}
	payload := exchange.Payload{JSON: newRequest(req, p.maxTokensField, images), Extra: req.ExtraBody, Images: images, Sent: req.Sent}
	return p.client.Stream(ctx, payload, emit, func(sink *exchange.Sink) exchange.Answer {
		return &answer{sink: sink, author: author(req), hasTools: len(req.Tools) > 0}
	})
}

func author(req provider.Request) exchange.Author {
	return exchange.Author{Protocol: "openai", Model: req.Model}
}
