// Package fakeoauth is an MCP server behind OAuth, with its authorization server at the same origin.
//
// It refuses what a strict server does: an unknown client or redirect, a wrong verifier or resource, and an expired token.
// A code works once. So does a refresh token, and a second use ends its whole grant.
package fakeoauth

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// KnownClient is a client that was made by hand, and KnownSecret its secret. It may redirect anywhere.
const (
	KnownClient = "known-client"
	KnownSecret = "the-secret-of-the-known-client"
)

// Server is an http.Handler. The MCP endpoint is at /mcp.
type Server struct {
	*http.ServeMux
	origin string

	mu       sync.Mutex
	settings Settings
	counts   Counts
	// clients maps each registered ID to its redirect.
	clients map[string]string
	codes   map[string]authorization
	access  map[string]accessToken
	refresh map[string]*grant
}

// Settings are how the server behaves.
type Settings struct {
	// TokenLifetime is an hour at first.
	TokenLifetime  time.Duration
	NoRegistration bool
	NoRefresh      bool
	// TokensDown makes the token endpoint answer 503.
	TokensDown bool
}

// Counts are of what has worked.
type Counts struct{ Registrations, Refreshes, Revocations, Calls int }

type grant struct {
	user, client string
	scopes       []string
	// current is the one refresh token that is not spent.
	current string
	ended   bool
}

type accessToken struct {
	grant     *grant
	expiresAt time.Time
}

// New returns a server that is to be reached at origin.
func New(origin string) *Server {
	s := &Server{
		ServeMux: http.NewServeMux(), origin: origin, settings: Settings{TokenLifetime: time.Hour},
		clients: map[string]string{}, codes: map[string]authorization{}, access: map[string]accessToken{}, refresh: map[string]*grant{},
	}
	s.HandleFunc("/mcp", s.serveMCP)
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /.well-known/oauth-protected-resource/mcp": s.describeResource,
		"GET /.well-known/oauth-authorization-server":   s.describeIssuer,
		"POST /register": s.register, "GET /authorize": s.authorize, "POST /token": s.token, "POST /revoke": s.revoke,
	} {
		s.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			handle(w, r)
		})
	}
	return s
}

// Start serves a new server on loopback, until the test ends.
func Start(t testing.TB) *Server {
	listener := httptest.NewUnstartedServer(nil)
	s := New("http://" + listener.Listener.Addr().String())
	listener.Config.Handler = s
	listener.Start()
	t.Cleanup(listener.Close)
	return s
}

// URL is that of the MCP endpoint.
func (s *Server) URL() string { return s.origin + "/mcp" }

// Change changes the settings.
func (s *Server) Change(change func(*Settings)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.settings)
}

// Counts returns the counts so far.
func (s *Server) Counts() Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts
}

// Tokens lists every token that was issued.
func (s *Server) Tokens() (tokens []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for token := range s.access {
		tokens = append(tokens, token)
	}
	for token := range s.refresh {
		tokens = append(tokens, token)
	}
	return tokens
}

// EndAccessTokens makes them all expire early.
func (s *Server) EndAccessTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for token, access := range s.access {
		s.access[token] = accessToken{grant: access.grant}
	}
}

// EndGrants is everyone withdrawing their consent at the server.
func (s *Server) EndGrants() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, access := range s.access {
		access.grant.ended = true
	}
}

// ForgetClients is a restart of a server that keeps its clients in memory.
func (s *Server) ForgetClients() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.clients)
}

type object = map[string]any

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has left.
}

func refuse(w http.ResponseWriter, code string) {
	answer(w, http.StatusBadRequest, object{"error": code})
}
