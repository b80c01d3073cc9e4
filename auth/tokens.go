package auth

import (
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// DefaultTokenTTL is how long a token lasts unless its creator says otherwise.
const DefaultTokenTTL = 30 * 24 * time.Hour

const tokenIssuer = "parley"

var tokenParser = jwt.NewParser(
	jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}),
	jwt.WithIssuer(tokenIssuer),
	jwt.WithExpirationRequired(),
)

type tokenClaims struct {
	jwt.RegisteredClaims
	// Scope is for the holder's information; the stored record decides.
	Scope string `json:"scope,omitempty"`
}

// CreateToken issues a JWT. With no scopes it may do all that its user may. It refuses a disabled user, a lifetime that is not
// above zero, and a scope that is unknown or beyond the user's role.
func (a *Accounts) CreateToken(ctx context.Context, u store.User, name string, scopes []string, ttl time.Duration) (string, error) {
	return a.createToken(ctx, u, name, scopes, ttl, math.MaxInt)
}

// createToken refuses with store.ErrTooManyTokens if the user has maxLive tokens already.
func (a *Accounts) createToken(ctx context.Context, u store.User, name string, scopes []string, ttl time.Duration, maxLive int) (string, error) {
	who, err := principalOf(u, nil, time.Time{})
	if err != nil {
		return "", err
	}
	if ttl <= 0 {
		return "", wire.Errorf(wire.CodeInvalidRequest, "a token's lifetime must be above zero")
	}
	for _, scope := range scopes {
		switch Scope(scope) {
		case ScopeChat, ScopeRead, ScopeAdmin, ScopeMetrics, ScopePost:
			if err := who.Require(Scope(scope)); err != nil {
				return "", wire.Errorf(wire.CodeForbidden, "the %s scope needs a user with the admin role", scope)
			}
		default:
			return "", wire.Errorf(wire.CodeInvalidRequest, "unknown scope %q: use chat, read, admin, metrics or post", scope)
		}
	}
	now := time.Now()
	// A JWT counts whole seconds; rounding up keeps a short lifetime from being cut.
	expiresAt := now.Add(ttl + time.Second - 1).Truncate(time.Second)
	token := store.Token{ID: store.NewID[string](), User: u, Name: name, Scopes: scopes, CreatedAt: now, ExpiresAt: expiresAt}
	if err := a.store.CreateTokenWithin(ctx, token, maxLive); err != nil {
		return "", err
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, tokenClaims{
		RegisteredClaims: jwt.RegisteredClaims{
			Issuer: tokenIssuer, ID: token.ID, Subject: string(u.ID),
			IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(expiresAt),
		},
		Scope: strings.Join(scopes, " "),
	}).SignedString(a.tokenKey)
}

// RevokeToken revokes a token, given its ID or the JWT itself, and returns its record. It refuses with CodeNotFound.
func (a *Accounts) RevokeToken(ctx context.Context, idOrToken string) (store.Token, error) {
	var claims tokenClaims
	if _, _, err := tokenParser.ParseUnverified(idOrToken, &claims); err == nil {
		idOrToken = claims.ID
	}
	token, err := a.store.TokenByID(ctx, idOrToken)
	if store.IsNotFound(err) {
		err = wire.Errorf(wire.CodeNotFound, "there is no such token: see parley token list")
	}
	if err != nil {
		return token, err
	}
	return token, a.store.RevokeToken(ctx, token.ID)
}

func (a *Accounts) authenticateToken(ctx context.Context, signed string) (Principal, error) {
	var claims tokenClaims
	_, err := tokenParser.ParseWithClaims(signed, &claims, func(*jwt.Token) (any, error) { return a.tokenKey, nil })
	if errors.Is(err, jwt.ErrTokenExpired) {
		return Principal{}, unauthorized("this token has expired")
	}
	if err != nil {
		return Principal{}, unauthorized("this token is not valid")
	}
	token, err := a.store.TokenByID(ctx, claims.ID)
	if store.IsNotFound(err) || token.Revoked {
		return Principal{}, unauthorized("this token was revoked")
	}
	if err != nil {
		return Principal{}, err
	}
	return principalOf(token.User, token.Scopes, token.ExpiresAt)
}
