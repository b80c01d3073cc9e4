package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/parley/parley/config"
)

// maxAccountSessions bounds the accounts that have a session with one server. The one that was used longest ago makes room.
const maxAccountSessions = 1000

// ErrNotConnected says that there is no account to use, or that it must be connected again.
var ErrNotConnected = errors.New("no account is connected")

var errNotPrivate = errors.New("a person's own account is used only in a private conversation")

// Accounts finds the accounts at the servers that use OAuth. Its methods, and an Account's, may be called concurrently.
type Accounts interface {
	// Account returns the one that serves the caller: their own, or their tenant's if the entry is shared. Otherwise it returns ErrNotConnected.
	Account(ctx context.Context, entry config.Tool, caller Caller) (Account, error)
}

// Account is one sign-in at a server.
type Account interface {
	// ID differs between any two sign-ins.
	ID() string
	// Token returns an access token, or ErrNotConnected once the sign-in has ended. It never returns refused, unless the server issues that again.
	Token(ctx context.Context, refused string) (string, error)
	// Lacks notes that the server has refused a request for want of these scopes.
	Lacks(ctx context.Context, scopes []string) error
}

// howToConnect tells a model what must happen before a server's account can be used.
func howToConnect(entry config.Tool) string {
	if entry.OAuth == config.OAuthShared {
		return fmt.Sprintf("An admin can connect the shared account at %q, on the Account page of the console.", entry.Name)
	}
	return fmt.Sprintf("The person can connect their own account by sending the command `/connect %s`.", entry.Name)
}

func notConnected(entry config.Tool) Result {
	return Failure("This call was not made: no account is connected, or its sign-in has ended. %s", howToConnect(entry))
}

// NeedsCaller reports whether any of the named sources needs a Caller's Name or Private.
func (b *Box) NeedsCaller(sources []string) bool {
	return slices.ContainsFunc(b.configured(), func(entry config.Tool) bool {
		return (entry.Identify || entry.OAuth == config.OAuthPerson) && slices.Contains(sources, entry.Name)
	})
}

// UseAccounts must come before the Box's first use. Without it, no server that uses OAuth is connected.
// If accounts has a method Close, the Box's Close calls it.
func (b *Box) UseAccounts(accounts Accounts) { b.accounts = accounts }

// sourceFor is source, for one caller. A server that uses OAuth has a session and a list of tools for each account.
func (b *Box) sourceFor(ctx context.Context, caller Caller, name string) (Source, config.Tool, error) {
	source, entry := b.source(name)
	server, isMCP := source.(*mcpServer)
	switch {
	case source == nil:
		return nil, entry, errors.ErrUnsupported
	case entry.OAuth == config.OAuthPerson && !caller.Private:
		return nil, entry, errNotPrivate
	case entry.OAuth == "" || !isMCP:
		return source, entry, nil
	case b.accounts == nil:
		return nil, entry, ErrNotConnected
	}
	account, err := b.accounts.Account(ctx, entry, caller)
	if err != nil {
		if !errors.Is(err, ErrNotConnected) && ctx.Err() == nil {
			server.logger.Warn("could not read an account", "event", "tool.unavailable", "error", err)
		}
		return nil, entry, err
	}
	return server.sessions.of(server, account), entry, nil
}

// accountSessions holds an mcpServer for each account that was used of late. Its zero value is ready for use.
type accountSessions struct {
	mu        sync.Mutex
	byAccount *simplelru.LRU[string, *accountSession]
}

type accountSession struct {
	server *mcpServer
	idle   *time.Timer
}

// of returns the account's own copy of a server. It ends when it has been idle, or when the server does.
func (a *accountSessions) of(configured *mcpServer, account Account) *mcpServer {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byAccount == nil {
		// It fails only for a size below 1.
		a.byAccount, _ = simplelru.NewLRU(maxAccountSessions, func(_ string, dropped *accountSession) {
			dropped.idle.Stop()
			dropped.server.retireSoon()
		})
	}
	idleWait := configured.timing.accountIdle + configured.cfg.Timeout
	if session, found := a.byAccount.Get(account.ID()); found {
		session.idle.Reset(idleWait)
		return session.server
	}
	s := configured.forAccount(account)
	s.inUse = func() bool { return configured.inUse() && a.holds(s) }
	a.byAccount.Add(account.ID(), &accountSession{server: s, idle: time.AfterFunc(idleWait, func() { a.drop(s) })})
	return s
}

func (a *accountSessions) holds(s *mcpServer) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	session, found := a.byAccount.Peek(s.bearer.account.ID())
	return found && session.server == s
}

func (a *accountSessions) drop(s *mcpServer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if session, found := a.byAccount.Peek(s.bearer.account.ID()); found && session.server == s {
		a.byAccount.Remove(s.bearer.account.ID())
	}
}

// forAccount returns a server that shares nothing with another account's, and that is dropped once its sign-in has ended.
func (s *mcpServer) forAccount(account Account) *mcpServer {
	own := &mcpServer{cfg: s.cfg, timing: s.timing, messageBytes: s.messageBytes, redactor: s.redactor, conns: s.conns}
	own.bearer = &bearer{account: account, ended: func() { s.sessions.drop(own) }}
	own.logger = s.logger.With("account", account.ID())
	own.ctx, own.retire = context.WithCancel(s.ctx)
	return own
}
