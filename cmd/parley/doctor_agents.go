package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/config"
)

// modelChecks asks each model once for each way in which agents use it.
func (d *doctor) modelChecks() (checks []check) {
	seenModels, seenUses := map[config.Model]bool{}, map[string]bool{}
	for _, entry := range d.cfg.Agents() {
		if entry.Outside != nil {
			continue
		}
		for _, model := range append([]config.Model{entry.Model}, entry.Fallbacks...) {
			use := fmt.Sprintf("%s %q %t %s", model, entry.Tools, entry.HasBuiltin(), entry.ExtraBody)
			if seenUses[use] {
				continue
			}
			name := "model " + model.String()
			if seenModels[model] {
				name += " for " + entry.ID
			}
			seenUses[use] = true
			seenModels[model] = true
			checks = append(checks, check{name, func(ctx context.Context) (string, error) { return d.checkModel(ctx, entry, model) }})
		}
	}
	return checks
}

// openAIToolLimit is named also for a server that takes more, since the next model may not.
const openAIToolLimit = 128

func (d *doctor) checkModel(ctx context.Context, entry config.Agent, model config.Model) (string, error) {
	probe, err := d.agents.ProbeAgent(ctx, entry, model)
	if err != nil {
		return "", withRemedy(err, modelRemedy(err, model))
	}
	if probe.RefusedTools && len(entry.Tools) == 0 {
		return "", warning(fmt.Sprintf("it cannot call tools, so the agent %q cannot remember, remind or search; choose another model, or remove builtin", entry.ID))
	}
	if probe.RefusedTools {
		return "", fmt.Errorf("it cannot call tools, so the agent %q answers without them; choose another model, or turn tool calls on in its server", entry.ID)
	}
	detail := "it answers"
	if probe.CalledTool {
		detail += ", and calls tools"
	} else if len(entry.Tools) > 0 || entry.HasBuiltin() {
		detail += ", but did not call the tool that it was asked to"
	}
	if probe.Tools > openAIToolLimit {
		detail += fmt.Sprintf("; it took %d tools, but OpenAI takes at most %d", probe.Tools, openAIToolLimit)
	}
	if len(probe.Changes) > 0 {
		detail += "; its server needs " + strings.Join(probe.Changes, ", ")
	}
	return detail, nil
}

func modelRemedy(err error, model config.Model) string {
	entry := fmt.Sprintf("the provider %q", model.Provider)
	switch fault, ok := errors.AsType[*provider.Error](err); {
	case !ok, fault.Kind == provider.Timeout:
		return "check that the server of " + entry + " is well; if it is only slow, raise idle_timeout"
	case fault.ToolLimit > 0:
		return fmt.Sprintf("it takes at most %d tools, so narrow a tool server's with include or exclude", fault.ToolLimit)
	case fault.Kind == provider.ContextOverflow:
		return "give the model a larger window, or the agent fewer tools"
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
	case fault.Status == http.StatusBadRequest, fault.Status == http.StatusUnprocessableEntity:
		return "check the agent's model and extra_body, and kind of " + entry
	}
	return "check kind and base_url of " + entry + "; an OpenAI-compatible address usually ends in /v1"
}
