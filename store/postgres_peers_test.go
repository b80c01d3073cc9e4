//go:build peers

package store

import (
	"io"
	"strings"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/parley/parley/internal/testing/testpeer"
)

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := testpeer.Postgres(t)
	runSuite(t, func(t *testing.T) database {
		url := server.NewDatabase(t)
		return func() (*Store, error) { return Open(t.Context(), "", url) }
	})
	onPostgres := func(t *testing.T) fixture {
		url := server.NewDatabase(t)
		return fixture{t: t, reopen: func() (*Store, error) { return Open(t.Context(), "", url) }}
	}
	t.Run("one person's budget holds up no other's", func(t *testing.T) { aBudgetHoldsUpNoOther(onPostgres(t)) })
	t.Run("the first release's data migrates", func(t *testing.T) {
		url := server.NewDatabase(t)
		theFirstReleaseMigrates(t, "pgx", url, goose.DialectPostgres, func() (*Store, error) { return Open(t.Context(), "", url) })
	})
	t.Run("a copy has every table", func(t *testing.T) { aCopyHasEveryTable(t, server.NewDatabase(t)) })
	t.Run("a copy is whole or nothing", func(t *testing.T) {
		aCopyIsWholeOrNothing(fixture{t: t, reopen: newSQLite(t)}, server.NewDatabase(t))
	})
}

func aBudgetHoldsUpNoOther(f fixture) {
	f.open()
	adas, bobs := f.turnOf("ada"), f.turnOf("bob")
	inside, release, ended := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		ended <- f.Reserve(f.t.Context(), adas, Spent{}, []Tally{ownTally(adas)}, func([]Balance) (Reservation, error) {
			close(inside)
			<-release
			return Reservation{}, nil
		})
	}()
	<-inside
	f.refused("his, while hers is being granted", f.reserveOne(bobs, ownTally(bobs), 1), nil)
	close(release)
	f.refused("hers", <-ended, nil)
}

func aCopyHasEveryTable(t *testing.T, url string) {
	source, _ := seededSQLite(t)
	source.must(source.CopyTo(t.Context(), url, func(CopyProgress) {}))
	target := fixture{t: t, reopen: func() (*Store, error) { return Open(t.Context(), "", url) }}
	target.open()
	source.expectSameData(target)
}

func aCopyIsWholeOrNothing(f fixture, url string) {
	f.open()
	ctx := f.t.Context()
	data := strings.Repeat("\x00\xff binary", 50_000)
	file, err := f.SaveAttachment(ctx, Attachment{}, strings.NewReader(data), 1)
	f.must(err)
	id := f.accept("c", "", "PostgreSQL refuses \x00").Receipt.ConversationID
	if err := f.CopyTo(ctx, url, func(CopyProgress) {}); err == nil || !strings.Contains(err.Error(), "table messages") {
		f.t.Fatalf("got %v, want a failure that names the table", err)
	}
	_, err = f.DeleteConversation(ctx, id, nil)
	f.must(err)
	f.must(f.CopyTo(ctx, url, func(CopyProgress) {}))

	target := fixture{t: f.t, reopen: func() (*Store, error) { return Open(ctx, "", url) }}
	target.open()
	f.equal("installation", target.InstallationID(), f.InstallationID())
	copied, err := io.ReadAll(target.OpenAttachment(ctx, file))
	f.must(err)
	f.equal("the file is the same", string(copied) == data, true)
}
