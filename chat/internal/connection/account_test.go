package connection_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat"
	"github.com/parley/parley/chat/internal/connection"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/fakeoauth"
	"github.com/parley/parley/store"
)

// accountOnAnotherNode shares only the database with the gateway.
func (w world) accountOnAnotherNode(who auth.Principal) tool.Account {
	accounts := chat.ToolAccounts(w.Config, w.Store, slog.New(slog.DiscardHandler))
	w.t.Cleanup(accounts.(*connection.Vault).Close)
	return chattest.Must(accounts.Account(w.t.Context(), w.Config.Tools()[1], tool.Caller{Tenant: who.Tenant, Person: string(who.UserID)}))
}

func TestATokenIsRefreshedWhenItExpiresOrIsRefused(t *testing.T) {
	run(t, perPerson, func(t *testing.T, w world) {
		w.connect(w.Ada, "ada")
		chattest.Pass(time.Minute)
		expect.Equal(t, "after its expiry", w.call(w.Ada, "whoami"), "ada")
		w.crm.EndAccessTokens()
		expect.Equal(t, "after a refusal", w.call(w.Ada, "whoami"), "ada")
		expect.Equal(t, "counts", w.crm.Counts(), fakeoauth.Counts{Registrations: 1, Refreshes: 2, Calls: 2})
	})
}

func TestManyNodesSpendARefreshTokenOnce(t *testing.T) {
	run(t, perPerson, func(t *testing.T, w world) {
		w.connect(w.Ada, "ada")
		for range 3 {
			chattest.Pass(time.Minute)
			var nodes sync.WaitGroup
			for range 8 {
				account := w.accountOnAnotherNode(w.Ada)
				nodes.Go(func() { expect.Equal(t, "the error", chattest.Err(account.Token(t.Context(), "")), nil) })
			}
			nodes.Wait()
		}
		expect.Equal(t, "refreshes", w.crm.Counts().Refreshes, 3)
		expect.Equal(t, "a call", w.call(w.Ada, "whoami"), "ada")
	})
}

func TestARefreshOutlastsFaults(t *testing.T) {
	run(t, perPerson, func(t *testing.T, w world) {
		w.connect(w.Ada, "ada")
		account := w.accountOnAnotherNode(w.Ada)
		token := func() error { return chattest.Err(account.Token(t.Context(), "")) }

		w.crm.Change(func(s *fakeoauth.Settings) { s.TokensDown = true })
		chattest.Pass(tokenLifetime - time.Second)
		expect.NoError(t, token())
		chattest.Pass(time.Minute)
		expect.Contains(t, token().Error(), "HTTP 503")
		expect.Equal(t, "the state during an outage", w.state(w.Ada), "connected")
		w.crm.Change(func(s *fakeoauth.Settings) { s.TokensDown = false })

		row := chattest.Must(w.Store.ToolAccount(t.Context(), store.ToolAccountKey{Tenant: "default", Person: string(w.Ada.UserID), Server: "crm"}))
		expect.NoError(t, w.Store.ClaimToolRefresh(t.Context(), row, time.Second))
		// The node that has the claim has crashed, and the next one cannot store its result at first.
		time.AfterFunc(2*time.Second, w.FailWrites("UPDATE OF sealed ON tool_accounts"))
		expect.NoError(t, token())
		chattest.Pass(time.Minute)
		expect.Equal(t, "a call after the next refresh", w.call(w.Ada, "whoami"), "ada")
	})
}

func TestANewGrantOutlastsAnOutageOfTheDatabase(t *testing.T) {
	run(t, perPerson, func(t *testing.T, w world) {
		w.crm.Change(func(s *fakeoauth.Settings) { s.TokenLifetime = time.Hour })
		w.connect(w.Ada, "ada")
		account := w.accountOnAnotherNode(w.Ada)
		old := chattest.Must(account.Token(t.Context(), ""))
		mend := w.FailWrites("UPDATE OF sealed ON tool_accounts")
		// The second try comes after the claim has run out.
		for range 2 {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Second)
			expect.Equal(t, "the error", chattest.Err(account.Token(ctx, old)), context.DeadlineExceeded)
			cancel()
		}
		mend()
		chattest.Pass(time.Second)
		expect.Equal(t, "refreshes", w.crm.Counts().Refreshes, 1)
		w.crm.EndAccessTokens()
		expect.Equal(t, "a call after the next refresh", w.call(w.Ada, "whoami"), "ada")
	})
}

func TestASlowRefreshDelaysNoCallAndIsAwaitedAtTheEnd(t *testing.T) {
	run(t, perPerson, func(t *testing.T, w world) {
		w.connect(w.Ada, "ada")
		w.intercept("POST /token", func(rw http.ResponseWriter, r *http.Request) {
			time.Sleep(14 * time.Second)
			w.crm.ServeHTTP(rw, r)
		})
		chattest.Pass(tokenLifetime - 5*time.Second)
		began := time.Now()
		expect.Equal(t, "a call", w.call(w.Ada, "whoami"), "ada")
		expect.Equal(t, "it was quick", time.Since(began) < time.Second, true)
		expect.Equal(t, "refreshes so far", w.crm.Counts().Refreshes, 0)
		// The gateway stops here. Fake time would fail the test if the refresh outlived it.
	})
}

func TestARefusalWithNoKnownReasonEndsAnAccountWithItsToken(t *testing.T) {
	for status, body := range map[int]string{400: `{"error":"invalid_request"}`, 401: "Unauthorized", 403: `{"error":"access_denied"}`} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			run(t, perPerson, func(t *testing.T, w world) {
				w.connect(w.Ada, "ada")
				tries := w.intercept("POST /token", func(rw http.ResponseWriter, _ *http.Request) {
					rw.Header().Set("Content-Type", "application/json")
					rw.WriteHeader(status)
					_, _ = io.WriteString(rw, body)
				})
				chattest.Pass(tokenLifetime - 5*time.Second)
				for range 3 {
					expect.Equal(t, "a call while the token lasts", w.call(w.Ada, "whoami"), "ada")
				}
				chattest.Pass(10 * time.Second)
				expect.Contains(t, w.call(w.Ada, "whoami"), "was not made", "/connect crm")
				expect.Equal(t, "the state", w.state(w.Ada), "expired")
				chattest.Pass(time.Minute)
				expect.Equal(t, "tries", tries.Load(), 2)
			})
		})
	}
}

func TestAnUnknownErrorWithStatus200EndsNoAccount(t *testing.T) {
	run(t, perPerson, func(t *testing.T, w world) {
		w.connect(w.Ada, "ada")
		w.intercept("POST /token", func(rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(rw, `{"ok":false,"error":"internal_error"}`)
		})
		chattest.Pass(time.Minute)
		expect.Contains(t, chattest.Err(w.accountOnAnotherNode(w.Ada).Token(t.Context(), "")).Error(), "internal_error")
		w.intercept("POST /token", w.crm.ServeHTTP)
		expect.Equal(t, "a call", w.call(w.Ada, "whoami"), "ada")
	})
}

func TestAGrantThatIsRefreshedDuringADisconnectIsRevoked(t *testing.T) {
	run(t, perPerson, func(t *testing.T, w world) {
		w.connect(w.Ada, "ada")
		w.intercept("POST /token", func(rw http.ResponseWriter, r *http.Request) {
			w.crm.ServeHTTP(rw, r)
			revocations := w.intercept("POST /revoke", func(http.ResponseWriter, *http.Request) {})
			expect.NoError(t, w.Chat.Disconnect(t.Context(), w.Ada, "crm"))
			expect.Equal(t, "revocations of the spent token", revocations.Load(), 1)
			w.intercept("POST /revoke", w.crm.ServeHTTP)
		})
		chattest.Pass(time.Minute)
		expect.Equal(t, "the error", chattest.Err(w.accountOnAnotherNode(w.Ada).Token(t.Context(), "")), tool.ErrNotConnected)
		expect.Equal(t, "revocations of the new token", w.crm.Counts().Revocations, 1)
	})
}

func TestARefusedStreamCausesNoRefresh(t *testing.T) {
	run(t, perPerson, func(t *testing.T, w world) {
		w.connect(w.Ada, "ada")
		tries := w.intercept("GET /mcp", func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusUnauthorized) })
		expect.Equal(t, "a call", w.call(w.Ada, "whoami"), "ada")
		chattest.Pass(time.Minute)
		expect.Equal(t, "tries", tries.Load(), 1)
		expect.Equal(t, "refreshes", w.crm.Counts().Refreshes, 0)
	})
}

func TestAnAccountThatHasEndedCanBeConnectedAgain(t *testing.T) {
	for name, end := range map[string]func(*fakeoauth.Server){
		"consent is withdrawn": (*fakeoauth.Server).EndGrants,
		"the client is forgotten": func(s *fakeoauth.Server) {
			s.EndAccessTokens()
			s.ForgetClients()
		},
		"there is no refresh token": (*fakeoauth.Server).EndAccessTokens,
	} {
		t.Run(name, func(t *testing.T) {
			run(t, perPerson, func(t *testing.T, w world) {
				w.crm.Change(func(s *fakeoauth.Settings) { s.NoRefresh = name == "there is no refresh token" })
				w.connect(w.Ada, "ada")
				w.call(w.Ada, "whoami")
				end(w.crm)
				expect.Contains(t, w.call(w.Ada, "whoami"), "was not made", "/connect crm")
				expect.Equal(t, "the state", w.state(w.Ada), "expired")
				w.connect(w.Ada, "ada")
				expect.Equal(t, "a call", w.call(w.Ada, "whoami"), "ada")
			})
		})
	}
}
