// Package responses speaks OpenAI's Responses API. It asks the server to store nothing, and hands each step's
// reasoning back with the next.
package responses

import (
	"context"

	"github.com/parley/parley/agent/internal/dialect"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/internal/exchange"
)

// Provider is a provider.Provider for one server.
type Provider struct {
	Client *exchange.Client
}

// Stream makes one request, with the guarantees of provider.Provider.
func (p Provider) Stream(ctx context.Context, req provider.Request, emit func(provider.Delta) error) (provider.Result, error) {
	req = dialect.Apply(req, dialect.Protocol{WordIDs: true})
	images := &exchange.Images{}
	payload := exchange.Payload{JSON: newRequest(req, images), Extra: req.ExtraBody, Images: images, Sent: req.Sent}
	return p.Client.Stream(ctx, payload, emit, func(sink *exchange.Sink) exchange.Answer {
		return &answer{sink: sink, author: author(req)}
	})
}

func author(req provider.Request) exchange.Author {
	return exchange.Author{Protocol: "openai-responses", Model: req.Model}
}
