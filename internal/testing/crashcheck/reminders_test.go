package crashcheck

func soundReminders() []Reminders {
	stored := func(text string) []Message {
		return []Message{{Role: "user", Content: "(Reminder abcdef is due.)"}, {Role: "assistant", Content: "Reminder: " + text}}
	}
	return []Reminders{
		{Name: "client", Surface: REST, Asked: []string{"wake-1", "wake-3"}, Confirmed: []string{"wake-1"}, Stored: stored("wake-1")},
		{
			Name: "chat", Surface: Discord, Asked: []string{"wake-2"}, Confirmed: []string{"wake-2"}, Stored: stored("wake-2"),
			Platform: &Platform{HasKeys: true, Shown: []string{"Noted.", "Reminder for `Ada`: `wake-2`"}},
		},
	}
}

func init() {
	show := func(s *sample, text string) {
		chat := s.Reminders[1].Platform
		chat.Shown = append(chat.Shown, "Reminder: "+text)
	}
	spoilers[ReminderLost] = map[string]func(*sample){
		"one that is not stored": func(s *sample) { s.Reminders[0].Confirmed = s.Reminders[0].Asked },
		"one that is not shown":  func(s *sample) { s.Reminders[1].Platform.Shown = nil },
	}
	spoilers[ReminderRepeated] = map[string]func(*sample){
		"one that is stored twice": func(s *sample) { s.Reminders[0].Stored = append(s.Reminders[0].Stored, s.Reminders[0].Stored...) },
	}
	spoilers[SentTwice]["a reminder"] = func(s *sample) { show(s, "wake-2") }
	spoilers[Misdelivered]["a reminder"] = func(s *sample) { show(s, "wake-1") }
	spoilers[Untested]["no reminders"] = func(s *sample) { s.Reminders = nil }
}
