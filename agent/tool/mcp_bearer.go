package tool

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/parley/parley/internal/mcpauth"
	"github.com/parley/parley/internal/redact"
)

// maskedTokens is how many of an account's latest tokens are masked. A slow call may be answered after a refresh.
const maskedTokens = 4

// These wrap ErrRefused, since in each case the server has acted on nothing.
var (
	errLacksScope = fmt.Errorf("%w: it needs a permission that the account has not given", ErrRefused)
	errNoToken    = fmt.Errorf("%w: no token could be had", ErrRefused)
)

// optionalKey marks the context of a request that a server need not serve. A refusal of it says nothing about the token.
type optionalKey struct{}

// bearer sends requests with one account's token.
type bearer struct {
	account Account
	// ended is called when the account turns out to be disconnected.
	ended func()

	mu       sync.Mutex
	tokens   []string
	redactor atomic.Pointer[redact.Redactor]
}

// RoundTrip sends a request again, once, with a new token if the server has turned it away with 401. That status says that it was not acted on.
func (b *bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	response, token, err := b.send(req, "")
	if req.Context().Value(optionalKey{}) != nil {
		return response, err
	}
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		_ = response.Body.Close() // It is not read.
		response, _, err = b.send(req, token)
	}
	if err != nil {
		return nil, err
	}
	if challenge := mcpauth.ChallengeOf(response); challenge.LacksScope && response.StatusCode == http.StatusForbidden {
		_ = response.Body.Close() // It is not read.
		return nil, errors.Join(errLacksScope, b.account.Lacks(req.Context(), challenge.Scopes))
	}
	return response, nil
}

func (b *bearer) send(req *http.Request, refused string) (response *http.Response, token string, err error) {
	token, err = b.account.Token(req.Context(), refused)
	if errors.Is(err, ErrNotConnected) {
		b.ended()
	}
	if err != nil {
		return nil, "", fmt.Errorf("%w: %w", errNoToken, err)
	}
	b.remember(token)
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+token)
	if req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, "", err
		}
	}
	response, err = roundTrip(req)
	return response, token, err
}

func (b *bearer) remember(token string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.tokens, token) {
		b.tokens = append(b.tokens[max(len(b.tokens)+1-maskedTokens, 0):], token)
		b.redactor.Store(redact.New(b.tokens))
	}
}

// maskTokens hides the account's tokens, if there is one, in a text of the server's.
func (s *mcpServer) maskTokens(text string) string { return Result{tokens: s.tokens()}.Mask(text) }

// tokens is nil until an account's token has been sent.
func (s *mcpServer) tokens() *redact.Redactor {
	if s.bearer == nil {
		return nil
	}
	return s.bearer.redactor.Load()
}

// needsConnecting reports whether connecting the account, or connecting it again, would mend a failure.
func needsConnecting(err error) bool {
	return errors.Is(err, ErrNotConnected) || (errors.Is(err, ErrRefused) && !errors.Is(err, errNoToken))
}
