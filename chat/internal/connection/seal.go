package connection

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
)

// What is sealed for one purpose does not open for the other. These are part of what is stored.
const (
	grantPurpose  = "grant"
	signInPurpose = "sign-in"
)

var errUnreadable = errors.New("it was sealed under another secret, or for another person or address")

// cipher is AES-256-GCM, under a key that is derived from the gateway's secret. That is read when it is first needed.
func (v *Vault) cipher() (cipher.AEAD, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.aead != nil {
		return v.aead, nil
	}
	secret, err := auth.LoadSecret(v.Config)
	if err != nil {
		return nil, err
	}
	key, err := hkdf.Key(sha256.New, []byte(secret), nil, "parley tool accounts", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	v.aead, err = cipher.NewGCMWithRandomNonce(block)
	return v.aead, err
}

// binding is authenticated with what is sealed. So a row that is moved to another person, or an entry that is pointed at
// another address, gets no token.
func binding(purpose string, entry config.Tool, key store.ToolAccountKey) []byte {
	return []byte(text.JoinKey(purpose, key.Tenant, key.Person, key.Server, entry.URL))
}

func (v *Vault) seal(value any, purpose string, entry config.Tool, key store.ToolAccountKey) (string, error) {
	aead, err := v.cipher()
	if err != nil {
		return "", err
	}
	plain, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(aead.Seal(nil, nil, plain, binding(purpose, entry, key))), nil
}

func (v *Vault) open(sealed string, into any, purpose string, entry config.Tool, key store.ToolAccountKey) error {
	aead, err := v.cipher()
	if err != nil {
		return err
	}
	data, err := base64.StdEncoding.DecodeString(sealed)
	if err != nil {
		return errUnreadable
	}
	plain, err := aead.Open(nil, nil, data, binding(purpose, entry, key))
	if err != nil {
		return errUnreadable
	}
	return json.Unmarshal(plain, into)
}
