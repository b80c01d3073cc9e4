package agent

import (
	"encoding/json"
	"regexp"
	"time"

	"github.com/parley/parley/agent/internal/dialect"
	"github.com/parley/parley/agent/internal/quirk"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/config"
)

// quirkLifetime lets a server that was upgraded or set up anew be asked in full again.
const quirkLifetime = time.Hour

// adaptation is how one turn's requests are changed for one model.
type adaptation struct {
	backend *backend
	agent   config.Agent
	// quirks are all that apply. Taught are those of them that this turn's refusals have named.
	quirks, taught quirk.Set
	extraBody      json.RawMessage
	// promptCap is the most bytes of prompt that the model may be sent, once it has refused more.
	promptCap int
	cut       historyCut
	// last describes the latest request for a reply.
	last shape
}

func newAdaptation(b *backend, agent config.Agent) *adaptation {
	return &adaptation{backend: b, agent: agent, quirks: dialect.ForModel(b.model.ID), extraBody: agent.ExtraBody, cut: historyCut{turns: unlimited}}
}

func (l *modelLoop) adaptationFor(b *backend) *adaptation {
	if l.adaptations == nil {
		l.adaptations = map[*backend]*adaptation{}
	}
	if l.adaptations[b] == nil {
		l.adaptations[b] = newAdaptation(b, l.in.Agent)
	}
	return l.adaptations[b]
}

// setParameters gives a request the agent's parameters and the model's quirks.
func (a *adaptation) setParameters(req *provider.Request) {
	a.quirks |= quirk.Set(a.backend.learnt.get())
	req.Quirks = a.quirks
	req.Temperature = a.agent.Temperature
	req.ExtraBody = a.extraBody
}

// prepare makes a request for a reply ready to send.
func (a *adaptation) prepare(req *provider.Request) {
	a.setParameters(req)
	a.cut.apply(req)
	a.last = shapeOf(req)
	if a.backend.overridden {
		a.last.relevant = 0
	}
}

// remedy takes the mildest change that the refusal suggests, and says what it is. It is empty if none is left.
func (a *adaptation) remedy(fault *provider.Error) (change string) {
	if name := a.dropRefusedMember(fault); name != "" {
		return "no " + name + " from extra_body"
	}
	next := (fault.Remedies & a.last.relevant &^ a.quirks).Mildest()
	a.quirks |= next
	a.taught |= next
	return next.String()
}

var unknownMemberWording = regexp.MustCompile(`(?i)unrecognized|unknown|unsupported|not permitted|extra_forbidden`)

// dropRefusedMember lets another model answer without a member of extra_body that it does not know.
// For the agent's own model that is a mistake in the configuration, which must not go unnoticed.
func (a *adaptation) dropRefusedMember(fault *provider.Error) (name string) {
	var members map[string]json.RawMessage
	if a.backend.model == a.agent.Model || !isRefusal(fault) || !unknownMemberWording.MatchString(fault.Detail) || json.Unmarshal(a.extraBody, &members) != nil {
		return ""
	}
	for name := range members {
		if regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`).MatchString(fault.Detail) {
			delete(members, name)
			a.extraBody, _ = json.Marshal(members) // They were decoded from JSON.
			return name
		}
	}
	return ""
}

// remember keeps for other turns what this one was taught. Call it only once the model has answered, which shows that the changes were right.
func (a *adaptation) remember() {
	learnt := quirk.Set(a.backend.learnt.get())
	if lasting := dialect.Lasting(a.taught); lasting&^learnt != 0 {
		a.backend.learnt.set(int(learnt|lasting), quirkLifetime)
	}
}

// hidesNewImages reports whether the model was not shown the images of the message to answer.
func (a *adaptation) hidesNewImages() bool { return a.last.newImages && a.quirks.Has(quirk.NoImages) }
