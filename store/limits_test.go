package store

import (
	"strconv"
	"strings"
	"time"
)

func additionsKeepToALimit(f fixture) {
	f.open()
	const attempts, limit = 12, 3
	ctx := f.t.Context()
	ada, err := f.CreateUser(ctx, User{Login: "ada"})
	f.must(err)
	f.equal("tokens", f.race(attempts, ErrTooManyTokens, func(i int) error {
		return f.CreateTokenWithin(ctx, Token{ID: strconv.Itoa(i), User: ada, ExpiresAt: time.Now().Add(time.Hour)}, limit)
	}), limit)
	f.equal("schedules", f.race(attempts, ErrTooManySchedules, func(i int) error {
		return f.CreateSchedule(ctx, Schedule{ID: strconv.Itoa(i), Tenant: "t"}, limit)
	}), limit)
	f.equal("uploads", f.race(attempts, ErrTooManyUnsent, func(int) error {
		_, err := f.SaveAttachment(ctx, Attachment{Owner: "ada"}, strings.NewReader("data"), limit)
		return err
	}), limit)
}
