package store

import (
	"slices"
	"time"

	"github.com/parley/parley/wire"
)

// activitySince moves the mark on, and returns the distinct conversations.
func (f fixture) activitySince(mark *ActivityMark) (ids []wire.ConversationID, unknown bool) {
	f.t.Helper()
	activity, err := f.Activity(f.t.Context(), *mark)
	f.must(err)
	*mark = activity.Next
	return slices.Compact(slices.Sorted(slices.Values(activity.Conversations))), activity.Unknown
}

// answered stores a finished turn, whose end is dated back by age.
func (f fixture) answered(conversation string, age time.Duration) wire.ConversationID {
	f.t.Helper()
	turn := f.accept(conversation, "", "hello").Claimed
	f.finishDated(*turn, age)
	return turn.ConversationID
}

func (f fixture) finishDated(turn Turn, age time.Duration) {
	f.t.Helper()
	_, err := f.finish(turn)
	f.must(err)
	f.must(f.writeOne(f.t.Context(), `UPDATE turns SET ended_at = ended_at - $2 WHERE conversation_id = $1`, turn.ConversationID, age.Milliseconds()))
}

func activityMissesNoTurn(f fixture) {
	f.open()
	var mark ActivityMark
	lists := func(what string, want ...wire.ConversationID) {
		f.t.Helper()
		ids, unknown := f.activitySince(&mark)
		f.equal(what, []any{ids, unknown}, []any{want, false})
	}
	f.answered("idle", time.Hour)
	_, unknown := f.activitySince(&mark)
	f.equal("unknown at first", unknown, true)
	lists("when idle")

	late := f.accept("late", "", "hello").Claimed
	lists("an unfinished turn", late.ConversationID)
	f.finishDated(*late, time.Hour)
	lists("an end that was committed an hour after its time", late.ConversationID)
	lists("when idle again")

	// The mark is from before the clock was set back by a minute.
	mark.clock += time.Minute.Milliseconds()
	lists("a whole turn after the clock was set back", f.answered("stepped", 0))

	quick := f.answered("quick", 0)
	ids, _ := f.activitySince(&mark)
	f.equal("a whole turn between two calls", slices.Contains(ids, quick), true)
}

func activityMissesNoDeletion(f fixture) {
	f.open()
	remove := func(id wire.ConversationID) {
		_, err := f.DeleteConversation(f.t.Context(), id, nil)
		f.must(err)
	}
	first, second := f.answered("first", time.Hour), f.answered("second", time.Hour)
	var mark ActivityMark
	f.activitySince(&mark)
	remove(first)
	remove(first)
	ids, unknown := f.activitySince(&mark)
	f.equal("a deletion", []any{ids, unknown}, []any{[]wire.ConversationID{first}, false})

	f.must(f.writeOne(f.t.Context(), `UPDATE deletion_count SET total = $1`, keptDeletions))
	remove(second)
	f.equal("deletions that are kept", f.count("deleted_conversations"), 1)
	_, unknown = f.activitySince(&mark)
	f.equal("unknown after more deletions than are kept", unknown, true)
	ids, unknown = f.activitySince(&mark)
	f.equal("afterwards", []any{len(ids), unknown}, []any{0, false})
}
