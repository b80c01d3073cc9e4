package auth

import (
	"context"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"
)

const (
	minPasswordLength = 8
	maxPasswordLength = 128
	bcryptCost        = 10
)

// hashing leaves processors for chat during a flood of sign-ins. It serves those who wait in order.
var hashing = semaphore.NewWeighted(1)

// bcryptInput makes composed and decomposed accents equal, and fits any length into bcrypt's 72 bytes.
func bcryptInput(password string) []byte { return []byte(Digest(norm.NFKC.String(password))) }

func hashPassword(ctx context.Context, password string) (string, error) {
	switch length := utf8.RuneCountInString(password); {
	case length < minPasswordLength:
		return "", ErrPasswordTooShort
	case length > maxPasswordLength:
		return "", ErrPasswordTooLong
	}
	if err := hashing.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer hashing.Release(1)
	hash, err := bcrypt.GenerateFromPassword(bcryptInput(password), bcryptCost)
	return string(hash), err
}

// passwordMatches takes as long for an empty hash, so that the time tells nobody which accounts exist. Its caller holds hashing.
func passwordMatches(hash, password string) bool {
	if hash == "" {
		_, _ = bcrypt.GenerateFromPassword(bcryptInput(password), bcryptCost)
		return false
	}
	return bcrypt.CompareHashAndPassword([]byte(hash), bcryptInput(password)) == nil
}
