package store

import (
	"io"
	"strings"
	"time"
)

func aReadingGoesWithItsFile(f fixture) {
	f.open()
	ctx := f.t.Context()
	rows := func() int {
		count, err := one(f.read(ctx), scalar[int], `SELECT (SELECT COUNT(*) FROM attachments) + (SELECT COUNT(*) FROM attachment_chunks)`)
		f.must(err)
		return count
	}
	saveAndRead := func(digest string) Attachment {
		file, err := f.SaveAttachment(ctx, Attachment{Owner: "ada", Digest: digest}, strings.NewReader("data"), 10)
		f.must(err)
		_, err = f.SaveReading(ctx, file, "first", strings.NewReader("text"))
		f.must(err)
		file, err = f.SaveReading(ctx, file, "second", strings.NewReader("late"))
		f.must(err)
		return file
	}
	file := saveAndRead("digest")
	content, err := io.ReadAll(f.OpenAttachment(ctx, Attachment{ID: file.ContentID, Size: 4}))
	f.must(err)
	f.equal("the reading, its content, and all rows", []any{file.Reading, string(content), rows()}, []any{"first", "text", 4})
	found, err := f.AttachmentWithDigest(ctx, "digest")
	f.must(err)
	f.equal("the file with the digest", found, file)

	sub := submission("c", "key", "hello")
	sub.AttachmentIDs = []string{file.ID}
	accepted, err := f.Accept(ctx, sub)
	f.must(err)
	turn := *accepted.Claimed
	f.must(f.UseAttachment(ctx, turn, saveAndRead("").ID))
	used, err := f.AttachmentsSince(ctx, turn, 1, 10)
	f.must(err)
	_, elsewhere := f.AttachmentIn(ctx, "another", file.ID)
	f.equal("files in use, and whether another conversation lacks one", []any{len(used), IsNotFound(elsewhere)}, []any{2, true})

	unsent := saveAndRead("")
	f.must(f.DropUnsentAttachments(ctx, -time.Minute))
	_, err = f.SaveReading(ctx, unsent, "gone", strings.NewReader("text"))
	f.equal("rows after the sweep, and a reading of what it took", []any{rows(), IsNotFound(err)}, []any{8, true})
	f.must(f.write(ctx, func(q querier) error { return deleteConversation(q, turn.ConversationID) }))
	f.equal("rows after the conversation is deleted", rows(), 0)
}
