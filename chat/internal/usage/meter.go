package usage

import (
	"context"
	"math"
	"time"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// pricedTokens is how many tokens a price is for.
const pricedTokens = 1e6

// Meter counts the model calls of one run of a turn. Its charges are stored with the run's next commit, which
// takes them from Unsettled and then calls Settled. It is for one goroutine.
type Meter struct {
	// Window is the agent's context size, against which Total measures the last prompt. It is 0 if that is not known.
	Window int
	// Total is what the providers have reported for the whole turn, or nil. A run that takes over sets it to what was stored.
	Total *wire.Usage

	ledger    *Ledger
	turn      store.Turn
	unsettled store.Spent
}

// NewMeter returns a Meter for one claim of a turn.
func (l *Ledger) NewMeter(turn store.Turn) *Meter { return &Meter{ledger: l, turn: turn} }

// Reserve sets aside the most that a call can cost, and shortens the answer if that is what it takes to fit.
// It returns the most tokens that the model may write, or 0 if no budget applies.
func (m *Meter) Reserve(ctx context.Context, model config.Model, promptTokens, outputTokens int) (outputCap int, err error) {
	limits, err := m.ledger.limitsOn(ctx, m.turn.Account(), time.Now())
	if err != nil || len(limits) == 0 {
		return 0, err
	}
	price := m.ledger.Config.Spending().Prices[model]
	// Any of the prompt may be written to the provider's cache, which can cost more.
	price.Input = max(price.Input, price.CacheWrite)
	input := int64(promptTokens)
	amountWith := func(output int64) store.Amount {
		return store.Amount{Tokens: input + output, Cost: costOf(provider.Usage{Input: input, Output: output}, price)}
	}
	tallies := make([]store.Tally, len(limits))
	for i, l := range limits {
		tallies[i] = l.tally
	}
	ifLost := m.priced(agent.Charge{Model: model, Usage: provider.Usage{Input: input}, Estimated: true})
	var output int64
	err = m.ledger.Store.Reserve(ctx, m.turn, m.unsettled, tallies, func(balances []store.Balance) (_ store.Reservation, err error) {
		output, err = fitOutput(limits, balances, amountWith(0), price, int64(outputTokens))
		return store.Reservation{Amount: amountWith(output), Forfeit: ifLost}, err
	})
	if err != nil {
		return 0, err
	}
	m.unsettled = store.Spent{Reserved: true}
	return int(output), nil
}

// Charge adds what a call consumed. An estimate counts against budgets, but is left out of Total.
func (m *Meter) Charge(c agent.Charge) {
	charge := m.priced(c)
	m.unsettled.Charges = append(m.unsettled.Charges, charge)
	if c.Estimated {
		return
	}
	var total wire.Usage
	if m.Total != nil {
		total = *m.Total
	}
	sum, added := total.Tokens, charge.Tokens
	total.Tokens = wire.Tokens{
		Input: sum.Input + added.Input, Output: sum.Output + added.Output,
		CacheRead: sum.CacheRead + added.CacheRead, CacheWrite: sum.CacheWrite + added.CacheWrite, Total: sum.Total + added.Total,
	}
	total.Cost = (config.MoneyOf(total.Cost) + config.Money(charge.Cost)).Float()
	if !c.Background || m.Total == nil {
		total.Provider, total.ModelID = c.Model.Provider, c.Model.ID
		total.Context = m.contextUsage(added.Total)
	}
	m.Total = &total
}

func (m *Meter) contextUsage(tokens int64) wire.ContextUsage {
	if m.Window == 0 {
		return wire.ContextUsage{}
	}
	return wire.ContextUsage{Percent: math.Round(float64(tokens)*1000/float64(m.Window)) / 10, Window: m.Window}
}

// Unsettled is what the run's next commit must book.
func (m *Meter) Unsettled() store.Spent { return m.unsettled }

// Settled says that a commit has booked what Unsettled returned.
func (m *Meter) Settled() { m.unsettled = store.Spent{} }

// Close books what no commit has, as when the run lost its turn. So deleting a conversation undoes no spending.
func (m *Meter) Close(ctx context.Context) error {
	if !m.unsettled.Reserved && len(m.unsettled.Charges) == 0 {
		return nil
	}
	return m.ledger.Store.Settle(ctx, m.turn, m.unsettled)
}

func (m *Meter) priced(c agent.Charge) store.Charge {
	u := c.Usage
	return store.Charge{
		Account: m.turn.Account(), Model: c.Model.String(), Estimated: c.Estimated, Cost: costOf(u, m.ledger.Config.Spending().Prices[c.Model]),
		Tokens: wire.Tokens{
			Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Total: u.Input + u.Output + u.CacheRead + u.CacheWrite,
		},
	}
}

func costOf(u provider.Usage, price config.Price) int64 {
	return int64(math.Round((float64(u.Input)*float64(price.Input) + float64(u.Output)*float64(price.Output) +
		float64(u.CacheRead)*float64(price.CacheRead) + float64(u.CacheWrite)*float64(price.CacheWrite)) / pricedTokens))
}
