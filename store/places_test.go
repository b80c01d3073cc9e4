package store

import "time"

func nodesSharePlaces(f fixture) {
	f.open()
	ctx := f.t.Context()
	share := func(d PlaceDemand, limit int) PlaceSupply {
		d.Provider = "local"
		supply, err := f.SharePlaces(ctx, d, limit)
		f.must(err)
		return supply
	}
	for _, id := range []string{"a", "b"} {
		f.must(f.RenewNode(ctx, Node{ID: id}, time.Hour))
	}
	f.equal("the last place", share(PlaceDemand{NodeID: "a", Held: 1, Waiting: true, NextHeld: 1}, 2), PlaceSupply{Granted: true})
	f.equal("none is left", share(PlaceDemand{NodeID: "b", Waiting: true}, 2), PlaceSupply{Held: 2})
	f.equal("a freed place is kept for the better claim", share(PlaceDemand{NodeID: "a", Held: 1, Waiting: true, NextHeld: 1}, 2), PlaceSupply{OthersMayTake: true})
	f.equal("which takes it", share(PlaceDemand{NodeID: "b", Waiting: true}, 2).Granted, true)

	share(PlaceDemand{NodeID: "a", Held: 3, Learnt: 3}, 0)
	f.equal("a limit that another node has learnt", share(PlaceDemand{NodeID: "b", Waiting: true}, 10), PlaceSupply{Held: 3, Learnt: 3})
	f.must(f.RenewNode(ctx, Node{ID: "a"}, -time.Second))
	f.equal("a dead node holds nothing", share(PlaceDemand{NodeID: "b", Waiting: true}, 1), PlaceSupply{Granted: true})
	f.must(f.RemoveNode(ctx, "b"))
	f.equal("rows, of which the lock stays", f.count("provider_places"), 1)
}

func aCrashIsPinnedOnTheAccused(f fixture) {
	f.open()
	ctx := f.t.Context()
	turn := *f.accept("c", "", "hello").Claimed
	crash := func(successor string) (guilty bool) {
		var err error
		turn, err = f.Claim(ctx, TurnStanding{ConversationID: turn.ConversationID, Seq: turn.Seq, Fence: turn.Fence}, successor)
		f.must(err)
		grip, err := f.Grip(ctx, turn.ConversationID, turn.Seq)
		f.must(err)
		return grip.Guilty
	}
	f.equal("never accused", crash("b"), false)
	f.must(f.AccuseTurn(ctx, turn))
	f.must(f.AcquitTurn(ctx, turn))
	f.equal("acquitted", crash("c"), false)
	f.must(f.AccuseTurn(ctx, turn))
	stale := turn
	f.equal("accused", crash("d"), true)
	f.refused("an accusation by the old owner", f.AccuseTurn(ctx, stale), ErrFenced)
	f.must(f.AcquitTurn(ctx, stale))
	f.equal("acquitted too late", crash("e"), true)
}
