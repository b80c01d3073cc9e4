package conversation

import (
	"context"
	"encoding/json"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/clip"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/periodic"
	"github.com/parley/parley/store"
)

const (
	offersTopic bus.Topic = "agent-offers"
	// offersRefresh makes up for a signal from another node that was lost.
	offersRefresh = time.Minute

	maxOfferedCommands  = 200
	maxOfferedModels    = 1000
	maxNameBytes        = 200
	maxDescriptionBytes = 200
)

// isPlainName allows punctuation only after the first character.
// What an agent offers stands in the gateway's own messages, so a name that could be taken for markup is left out.
func isPlainName(name, punctuation string) bool {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune(punctuation, r)
	}
	return name != "" && len(name) <= maxNameBytes && !strings.ContainsFunc(name, isOdd) && !strings.Contains(punctuation, name[:1])
}

// Offers holds the commands and models that outside agents have offered, on any node. It is safe for concurrent use.
type Offers struct {
	Store  *store.Store
	Bus    *bus.Bus
	Redact func(string) string
	Logger *slog.Logger

	// writing keeps a refresh that read before a Set from undoing it.
	writing sync.Mutex
	byAgent sync.Map
}

// Run keeps up with the database until ctx ends.
func (o *Offers) Run(ctx context.Context) {
	changed, stop := o.Bus.Listen(offersTopic)
	defer stop()
	periodic.Run(ctx, offersRefresh, changed, func() {
		if err := o.refresh(ctx); err != nil && ctx.Err() == nil {
			o.Logger.Warn("could not read the agents' commands and models", "event", "agent.offers", "error", err)
		}
	})
}

func (o *Offers) refresh(ctx context.Context) error {
	o.writing.Lock()
	defer o.writing.Unlock()
	rows, err := o.Store.AgentOffers(ctx)
	for _, row := range rows {
		var offers outside.Offers
		if err := json.Unmarshal([]byte(row.Offers), &offers); err != nil {
			return err
		}
		o.byAgent.Store(row.AgentID, offers)
	}
	return err
}

// Set replaces what an agent offers. It writes only if that has changed.
func (o *Offers) Set(ctx context.Context, agentID string, offers outside.Offers) error {
	offers = o.sound(offers)
	if known, _ := o.byAgent.Load(agentID); reflect.DeepEqual(known, offers) {
		return nil
	}
	o.writing.Lock()
	defer o.writing.Unlock()
	encoded, _ := json.Marshal(offers) // Texts always encode.
	if err := o.Store.SetAgentOffers(ctx, store.AgentOffers{AgentID: agentID, Offers: string(encoded)}); err != nil {
		return err
	}
	o.byAgent.Store(agentID, offers)
	o.Bus.Wake(offersTopic)
	return nil
}

func (o *Offers) sound(offers outside.Offers) (kept outside.Offers) {
	oneLine := func(text string) string {
		return clip.Middle(strings.Join(strings.Fields(o.Redact(text)), " "), maxDescriptionBytes)
	}
	for _, c := range offers.Commands {
		if len(kept.Commands) < maxOfferedCommands && isPlainName(c.Name, "_.:/-") {
			kept.Commands = append(kept.Commands, outside.Command{Name: c.Name, Description: oneLine(c.Description), Hint: oneLine(c.Hint)})
		}
	}
	for _, model := range offers.Models {
		if len(kept.Models) < maxOfferedModels && isPlainName(model, "_.:/@+=,[]-") && !slices.Contains(kept.Models, model) {
			kept.Models = append(kept.Models, model)
		}
	}
	return kept
}

// Of returns what an agent offers. Only those of kind ACP offer anything.
func (o *Offers) Of(entry config.Agent) outside.Offers {
	if entry.Kind() != config.AgentACP {
		return outside.Offers{}
	}
	known, _ := o.byAgent.Load(entry.ID)
	offers, _ := known.(outside.Offers)
	return offers
}

// withModels returns the entry with the models that its agent offers, each as "<kind>/<model>".
func (o *Offers) withModels(entry config.Agent) config.Agent {
	entry.Models = slices.Clip(entry.Models)
	for _, id := range o.Of(entry).Models {
		if id != entry.ID {
			entry.Models = append(entry.Models, config.Model{Provider: entry.Model.Provider, ID: id})
		}
	}
	return entry
}
