package store

import (
	"maps"
	"time"

	"github.com/parley/parley/wire"
)

func init() {
	seeds = append(seeds, `reminders (tenant, person, id, conversation_id, link_id, surface_id, pairing_id, group_key, next_at, try_at, created_at, detail)
		SELECT 't', 'u' || k, k, 'c' || k, k, k, k, k, NEVER, CASE WHEN i = 3 THEN 0 ELSE NEVER END, i, '{}' FROM n`)
	maps.Copy(operations, map[string]func(tour){
		"Reminders GroupReminders DueReminders PostponeReminder Announce UnfinishedTurns": func(r tour) {
			origin := &Origin{Route: deepChat.Route(), Source: &wire.Source{ChannelID: "group"}, Guard: &Guard{Chat: deepChat, LinkID: firstKey, SurfaceID: firstKey}}
			added := Reminder{Tenant: "t", Person: firstUser, ID: "new", ConversationID: "long", NextAt: time.Now(), ReminderDetail: ReminderDetail{Origin: origin}}
			lapsed := []Reminder{{Tenant: "t", Person: firstUser, ID: firstKey}}
			r.ok(r.Apply(r.ctx, Change{Effect: AddReminder{Reminder: added, MaxPerPerson: page, MaxPerGroup: page, GroupShare: page, Lapsed: lapsed}}))
			r.ok(r.GroupReminders(r.ctx, "t", origin.GroupKey(), "long"))
			r.ok(r.Reminders(r.ctx, "t", firstUser))
			r.ok(r.DueReminders(r.ctx, time.Now(), page))
			r.must(r.PostponeReminder(r.ctx, added, time.Second))
			long, err := r.ConversationByID(r.ctx, "long")
			r.must(err)
			r.ok(r.Announce(r.ctx, Announcement{
				Conversation: long, MustExist: true, Turn: added.Turn(), Prompt: Message{ID: "due"}, Reply: Message{ID: "told"},
				Effect: ReminderTick{Reminder: added, NextAt: time.Now().Add(time.Hour), KeepPrivate: "long"},
			}))
			r.ok(r.UnfinishedTurns(r.ctx, "long"))
			r.ok(r.Apply(r.ctx, Change{Effect: CancelReminder{Tenant: "t", Person: firstUser, ID: added.ID}}))
		},
	})
}
