package config

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Money is an amount in billionths of the operator's currency, so that sums are exact.
type Money int64

const moneyUnit = 1e9

// MoneyOf is the amount nearest to a number of whole units.
func MoneyOf(units float64) Money { return Money(math.Round(units * moneyUnit)) }

// Float is the amount in whole units.
func (m Money) Float() float64 { return float64(m) / moneyUnit }

// Spending holds the [[prices]] and [[budgets]] entries.
type Spending struct {
	Prices  map[Model]Price
	Budgets []Budget
}

// Price is what a million tokens of each kind cost.
type Price struct {
	Input, Output, CacheRead, CacheWrite Money
}

// BudgetScope says what a budget's usage is counted by.
type BudgetScope string

// The scopes of a budget. Each counts within one tenant.
const (
	PerUser    BudgetScope = "user"
	PerAgent   BudgetScope = "agent"
	PerChannel BudgetScope = "channel"
	PerTenant  BudgetScope = "tenant"
)

// Budget is a [[budgets]] entry.
type Budget struct {
	Per BudgetScope
	// Name is empty for the entry that covers all who have none of their own.
	Name           string
	Daily, Monthly Cap
}

// Cap bounds a period's usage. A field is nil where there is no bound.
type Cap struct {
	Tokens *int64
	Cost   *Money
}

func (c *validated) readSpending(prices, budgets value) Spending {
	spending := Spending{Prices: map[Model]Price{}}
	priced := seen{}
	budgeted := seen{}
	for _, v := range prices.list() {
		t := v.table()
		field := t.get("model").required(modelRemedy)
		model := c.readPricedModel(field)
		priced.add(field, model.String(), "give each model one price")
		spending.Prices[model] = readPrice(t)
	}
	spending.Budgets = each(budgets, func(v value) Budget {
		budget := c.readBudget(v.table())
		budgeted.add(v, string(budget.Per)+" "+budget.Name, "put its caps in one entry")
		c.requirePrices(v, budget, spending.Prices)
		return budget
	})
	return spending
}

func readPrice(t *table) Price {
	const remedy = "give the price of a million tokens, such as 2.5"
	read := func(v value, fallback Money) Money {
		if amount := v.money(); amount != nil {
			return *amount
		}
		return fallback
	}
	input := read(t.get("input").required(remedy), 0)
	return Price{
		Input: input, Output: read(t.get("output").required(remedy), 0),
		CacheRead: read(t.get("cache_read"), input), CacheWrite: read(t.get("cache_write"), input),
	}
}

func (c *validated) readBudget(t *table) Budget {
	budget := Budget{
		Per:     oneOf(t.get("per").required("use one of: user, agent, channel, tenant"), "", PerUser, PerAgent, PerChannel, PerTenant),
		Daily:   Cap{t.get("daily_tokens").tokenCount(), t.get("daily_cost").money()},
		Monthly: Cap{t.get("monthly_tokens").tokenCount(), t.get("monthly_cost").money()},
	}
	name := t.get("name")
	if !name.present() {
		if budget.Daily == (Cap{}) && budget.Monthly == (Cap{}) {
			t.fail("sets no cap", "add daily_tokens, monthly_tokens, daily_cost or monthly_cost")
		}
		return budget
	}
	channels := c.channelNames()
	switch budget.Per {
	case PerUser:
		budget.Name = c.readPerson(name)
	case PerAgent:
		budget.Name = c.readAgentID(name)
	case PerChannel:
		budget.Name = name.reference("channels", append(channels, "api"))
	case PerTenant:
		budget.Name = name.name("")
	}
	return budget
}

// requirePrices keeps a cap on cost from counting a model as free by oversight.
func (c *validated) requirePrices(v value, budget Budget, prices map[Model]Price) {
	if budget.Daily.Cost == nil && budget.Monthly.Cost == nil {
		return
	}
	var unpriced []string
	for _, agent := range c.agents {
		for _, model := range agent.Models {
			covered := budget.Per != PerAgent || budget.Name == "" || budget.Name == agent.ID
			if _, priced := prices[model]; covered && !priced && !slices.Contains(unpriced, model.String()) {
				unpriced = append(unpriced, model.String())
			}
		}
	}
	if len(unpriced) > 0 {
		v.fail(fmt.Sprintf("caps cost, but there is no price for %s", strings.Join(unpriced, ", ")), "add a prices entry for each, with 0 for a free model")
	}
}

var amountForm = regexp.MustCompile(`^[0-9]{1,9}(\.[0-9]{1,9})?$`)

func (v value) money() *Money {
	text, ok := v.token("an amount")
	if !ok {
		return nil
	}
	text = strings.ReplaceAll(text, "_", "")
	if !amountForm.MatchString(text) {
		v.fail("is not an amount", "write digits with a decimal point and no currency, such as 2.5")
	}
	amount, _ := strconv.ParseFloat(text, 64) // its form has been checked
	return new(MoneyOf(amount))
}

func (v value) tokenCount() *int64 {
	text, ok := v.token("a whole number")
	if !ok {
		return nil
	}
	n, err := strconv.ParseUint(strings.ReplaceAll(text, "_", ""), 10, 53)
	if err != nil {
		v.fail("is not a number of tokens", "write digits only, such as 2_000_000")
	}
	return new(int64(n))
}
