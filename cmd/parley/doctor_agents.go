package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/config"
)

func (d *doctor) modelChecks() (checks []check) {
	seen := map[config.Model]bool{}
	for _, agent := range d.cfg.Agents() {
		for _, model := range append([]config.Model{agent.Model}, agent.Fallbacks...) {
			if seen[model] {
				continue
			}
			seen[model] = true
			checks = append(checks, check{"model " + model.String(), func(ctx context.Context) (string, error) {
				err := d.agents.ProbeModel(ctx, model)
				return "it answers", withRemedy(err, modelRemedy(err, model))
			}})
		}
	}
	return checks
}

func modelRemedy(err error, model config.Model) string {
	entry := fmt.Sprintf("the provider %q", model.Provider)
	switch fault, ok := errors.AsType[*provider.Error](err); {
	case !ok, fault.Kind == provider.Timeout:
		return "check that the server of " + entry + " is well; if it is only slow, raise idle_timeout"
	case fault.Kind == provider.Network:
		return "start the server, or correct base_url of " + entry
	case fault.Kind == provider.ModelNotFound:
		return "install the model on the server, or correct the agent's model"
	case fault.Status == http.StatusUnauthorized, fault.Status == http.StatusForbidden:
		return "correct api_key of " + entry
	case fault.MayBeFull():
		return "if the server is only busy, turns wait for it, and max_concurrent of " + entry + " can leave room for others; if not, check its health and the account's limits"
	case fault.Status == http.StatusPaymentRequired, fault.Status == http.StatusTooManyRequests:
		return "check the account's credit and limits with " + entry
	}
	return "check kind and base_url of " + entry + "; an OpenAI-compatible address usually ends in /v1"
}
