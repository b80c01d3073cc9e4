package store

import (
	"errors"
	"strconv"
)

var errOverBudget = errors.New("over budget")

// turnOf starts a turn of the person's, in a new conversation.
func (f fixture) turnOf(person string) Turn {
	f.t.Helper()
	sub := submission(NewID[string](), "", "hello")
	sub.Conversation.Tenant = "t"
	sub.Turn = Turn{Sender: person, Person: person, AgentID: "a"}
	accepted, err := f.Accept(f.t.Context(), sub)
	f.must(err)
	return *accepted.Claimed
}

func ownTally(t Turn) Tally { return Tally{Account: Account{Tenant: t.Tenant, Person: t.Person}} }

// reserveOne reserves one token, if the tally is under budget. Losing the run costs 1.
func (f fixture) reserveOne(t Turn, tally Tally, budget int64) error {
	return f.Reserve(f.t.Context(), t, Spent{}, []Tally{tally}, func(balances []Balance) (Reservation, error) {
		if balances[0].Reserved.Tokens >= budget {
			return Reservation{}, errOverBudget
		}
		return Reservation{Amount: Amount{Tokens: 1}, Forfeit: Charge{Account: t.Account(), Cost: 1}}, nil
	})
}

func callsKeepToABudget(f fixture) {
	f.open()
	turns := make([]Turn, 24)
	for i := range turns {
		turns[i] = f.turnOf("person " + strconv.Itoa(i%2))
	}
	granted := f.race(12, errOverBudget, func(i int) error { return f.reserveOne(turns[i], ownTally(turns[i]), 2) })
	f.equal("calls under two people's budgets of 2", granted, 4)
	tenant := Tally{Account: Account{Tenant: "t"}}
	granted = f.race(12, errOverBudget, func(i int) error { return f.reserveOne(turns[12+i], tenant, 7) })
	f.equal("further calls under the tenant's budget of 7", granted, 3)
}

func aLostRunIsChargedOnce(f fixture) {
	f.open()
	const people = 12
	var lost, next []Turn
	for i := range people {
		lost = append(lost, f.turnOf("gone "+strconv.Itoa(i)))
		f.must(f.reserveOne(lost[i], ownTally(lost[i]), 1))
		next = append(next, f.turnOf("here "+strconv.Itoa(i)))
	}
	for _, t := range lost {
		_, err := f.DeleteConversation(f.t.Context(), t.ConversationID, nil)
		f.must(err)
	}
	f.race(people, nil, func(i int) error { return f.reserveOne(next[i], ownTally(next[i]), 1) })
	balance, err := f.Balance(f.t.Context(), Tally{Account: Account{Tenant: "t"}})
	f.must(err)
	f.equal("the balance", balance, Balance{Booked: Amount{Cost: people}, Reserved: Amount{Tokens: people}})
}
