package config

func readLimits(t *table) Limits {
	message := t.get("message_bytes")
	limits := Limits{
		MessageBytes:         message.size(1 << 20),
		PayloadBytes:         t.get("payload_bytes").size(4 << 20),
		ReplyBytes:           t.get("reply_bytes").size(1 << 20),
		Attachments:          t.get("attachments").integer(10, 1),
		AttachmentBytes:      t.get("attachment_bytes").size(25 << 20),
		SocketsPerAddress:    t.get("sockets_per_address").integer(2000, 1),
		EventsPerSecond:      t.get("events_per_second").integer(2000, 1),
		TurnsPerSender:       t.get("turns_per_sender").integer(1000, 1),
		TurnsPerConversation: t.get("turns_per_conversation").integer(1000, 1),
		MemoryBytes:          t.get("memory_bytes").size(128 << 20),
	}
	if message.present() && limits.MessageBytes > limits.PayloadBytes {
		message.fail("is larger than payload_bytes, which must hold the message", "raise limits.payload_bytes too")
	}
	return limits
}
