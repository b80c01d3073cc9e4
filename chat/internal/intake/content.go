package intake

import (
	"strings"

	"github.com/parley/parley/chat/internal/files"
	"github.com/parley/parley/chat/internal/wording"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/bytesize"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

const maxMetadataBytes = 16 << 10

// CheckContent refuses a message that is empty, is over a limit, or has a malformed link.
func CheckContent(m store.Message, limits config.Limits) error {
	tooLarge := wire.CodeTooLarge
	if m.Channel != "" {
		// The plugin protocol has one code for all bad content.
		tooLarge = wire.CodeInvalidRequest
	}
	attachments := wording.Attachments(m)
	size := len(m.Content)
	for _, quote := range m.Quotes {
		size += len(quote.Content)
	}
	switch {
	case strings.TrimSpace(m.Content) == "" && len(m.Attachments) == 0 && len(m.Quotes) == 0:
		return wire.Errorf(wire.CodeInvalidRequest, "a message needs content or an attachment")
	case len(m.Quotes) > wire.MaxQuotes:
		return wire.Errorf(wire.CodeInvalidRequest, "the message is over the limit of %d quotes and forwards", wire.MaxQuotes)
	case size > limits.MessageBytes:
		return wire.Errorf(tooLarge, "the message is over the limit of %s (limits.message_bytes)", bytesize.Limit(limits.MessageBytes))
	case len(m.Metadata) > maxMetadataBytes:
		return wire.Errorf(tooLarge, "the metadata is over the limit of %s", bytesize.Limit(maxMetadataBytes))
	case len(attachments) > limits.Attachments:
		return wire.Errorf(wire.CodeInvalidRequest, "the message is over the limit of %d attachments (limits.attachments)", limits.Attachments)
	}
	for _, a := range attachments {
		if err := files.CheckLink(a, limits); err != nil {
			return err
		}
	}
	return nil
}
