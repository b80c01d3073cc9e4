package conversation

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// IsPrivate reports whether nobody but the sender can read what is said in a conversation now: it is not a group's,
// has no group attached, and is not a channel's service user's. user is empty for a guest, and origin is nil off the channels.
func IsPrivate(ctx context.Context, st *store.Store, c store.Conversation, user wire.UserID, origin *store.Origin) (bool, error) {
	// An origin without a source is a schedule's, which may post to any chat.
	if origin != nil && (origin.Source == nil || !origin.Source.Direct) {
		return false, nil
	}
	if c.OwnerID == "" {
		return origin != nil, nil
	}
	if c.OwnerID != user || !IsOwnersAlone(c) {
		return false, nil
	}
	if !c.Mirrored {
		return true, nil
	}
	attached, err := st.AttachedSurfaces(ctx, c.ID)
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(attached, func(s store.Surface) bool { return !s.Chat.Source.Direct }), nil
}

// IsOwnersAlone tells a user's conversation from one that they own as a service user, in which other people speak.
// Of a channel's conversations, only that of a linked sender's direct chat has its owner at the end of its key: see chatKey.
func IsOwnersAlone(c store.Conversation) bool {
	const linkedKeyParts = 5
	var key []string
	if json.Unmarshal([]byte(c.Key), &key) != nil || len(key) == 0 {
		return false
	}
	return key[0] == "user" || (key[0] == "channel" && len(key) == linkedKeyParts && key[len(key)-1] == string(c.OwnerID))
}
