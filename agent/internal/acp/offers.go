package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/parley/parley/internal/label"
	"github.com/parley/parley/internal/outside"
)

// methodSetModel came before configuration options, and some agents still have only it.
const methodSetModel = "session/set_model"

// catalog is what the agent's sessions last offered. A new process so keeps the commands until it has listed its own.
type catalog struct {
	mu     sync.Mutex
	offers outside.Offers
}

type availableCommand struct {
	Name, Description string
	Input             struct{ Hint string }
}

func (c *catalog) setCommands(available []availableCommand) {
	var commands []outside.Command
	for _, command := range available {
		if name := strings.TrimPrefix(command.Name, "/"); name != "" {
			commands = append(commands, outside.Command{Name: name, Description: command.Description, Hint: command.Input.Hint})
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offers.Commands = commands
}

func (c *catalog) setModels(ids []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offers.Models = ids
}

func (c *catalog) current() outside.Offers {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.offers
}

func (s *session) hasListed() bool {
	select {
	case <-s.listed:
		return true
	default:
		return false
	}
}

// isCommand reports whether the text calls one of the agent's commands, which a new session may not have listed yet.
func (s *session) isCommand(ctx context.Context, typed string) bool {
	if !strings.HasPrefix(typed, "/") {
		return false
	}
	select {
	case <-s.listed:
	case <-ctx.Done():
	case <-time.After(time.Until(s.opened.Add(s.timing.commands))):
	}
	name := strings.TrimPrefix(strings.Fields(typed)[0], "/")
	return slices.ContainsFunc(s.catalog.current().Commands, func(c outside.Command) bool { return c.Name == name })
}

// models are those that a session can switch between.
type models struct {
	ids     []string
	current string
	// option is the configuration option that chooses one. If it is empty, methodSetModel does.
	option string
}

type configOption struct {
	ID, Category, CurrentValue string
	// Options are values, or groups of them.
	Options []struct {
		Value   string
		Options []struct{ Value string }
	}
}

func modelsAmong(options []configOption) (m models) {
	at := slices.IndexFunc(options, func(o configOption) bool { return o.ID == "model" })
	if at < 0 {
		at = slices.IndexFunc(options, func(o configOption) bool { return o.Category == "model" })
	}
	if at < 0 {
		return m
	}
	for _, choice := range options[at].Options {
		m.ids = append(m.ids, choice.Value)
		for _, member := range choice.Options {
			m.ids = append(m.ids, member.Value)
		}
	}
	m.ids = slices.DeleteFunc(m.ids, func(id string) bool { return id == "" })
	m.current = options[at].CurrentValue
	m.option = options[at].ID
	return m
}

// noteModels reads the answer to a request that opens or configures a session.
func (s *session) noteModels(result json.RawMessage) {
	answer := decode[struct {
		ConfigOptions []configOption
		Models        struct {
			CurrentModelID  string
			AvailableModels []struct{ ModelID string }
		}
	}](result)
	m := modelsAmong(answer.ConfigOptions)
	if len(m.ids) == 0 {
		m = models{current: answer.Models.CurrentModelID}
		for _, model := range answer.Models.AvailableModels {
			m.ids = append(m.ids, model.ModelID)
		}
	}
	s.setModels(m)
}

// setModels takes an empty list to say nothing.
func (s *session) setModels(m models) {
	if len(m.ids) == 0 {
		return
	}
	s.catalog.setModels(m.ids)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.models = m
}

func (s *session) currentModels() models {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.models
}

// chooseModel switches to the chosen model, or back to the default if none is chosen.
func (s *session) chooseModel(ctx context.Context, chosen string, host outside.Host) error {
	m := s.currentModels()
	if chosen != "" && chosen != m.current && !slices.Contains(m.ids, chosen) {
		if err := host.Notice(fmt.Sprintf("The agent does not offer the model %s now, so it uses its own choice.", label.Name(chosen))); err != nil {
			return err
		}
		chosen = ""
	}
	wanted := cmp.Or(chosen, s.state.DefaultModel)
	if wanted == m.current || !slices.Contains(m.ids, wanted) {
		return nil
	}
	method := sdk.AgentMethodSessionSetConfigOption
	params := map[string]string{"sessionId": s.state.Session, "configId": m.option, "value": wanted}
	if m.option == "" {
		method = methodSetModel
		params = map[string]string{"sessionId": s.state.Session, "modelId": wanted}
	}
	if err := s.request(ctx, method, params, s.noteModels); err != nil {
		return unsentError(method, err)
	}
	m = s.currentModels()
	m.current = wanted
	s.setModels(m)
	return nil
}
