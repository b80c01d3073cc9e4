// Package redact masks secrets in text, whole or as it streams.
//
// Guarantees:
//   - A text is masked alike however it is split into pieces.
//   - A Stream holds back only what could be the start of a secret, and allocates nothing once its buffers have grown.
package redact

import (
	"encoding/json"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

// Mask stands in the place of a secret.
const Mask = "[redacted]"

// Redactor knows what to mask. It is safe for concurrent use.
type Redactor struct {
	byFirstByte [256][]*pattern
	broken      func() *regexp.Regexp
}

// ordinary matches a placeholder such as the API key "ollama", which would mask everyday words and numbers.
var ordinary = regexp.MustCompile(`^(?s:.{0,3}|\pL{0,7}|\d{0,7})$`)

// New masks the secrets, also as JSON, a log line or a URL would escape them, and common shapes of credential.
func New(secrets []string) *Redactor {
	r := &Redactor{broken: sync.OnceValue(func() *regexp.Regexp { return brokenPattern(secrets) })}
	for _, p := range shapes() {
		r.add(p)
	}
	for _, secret := range secrets {
		if ordinary.MatchString(secret) {
			continue
		}
		inJSON, _ := json.Marshal(secret) // a string always encodes
		quoted := strconv.Quote(secret)
		forms := []string{secret, string(inJSON[1 : len(inJSON)-1]), quoted[1 : len(quoted)-1], url.QueryEscape(secret)}
		slices.Sort(forms)
		for _, form := range slices.Compact(forms) {
			r.add(&pattern{prefix: form})
		}
	}
	return r
}

func (r *Redactor) add(p *pattern) {
	r.byFirstByte[p.prefix[0]] = append(r.byFirstByte[p.prefix[0]], p)
}

// String masks a whole text.
func (r *Redactor) String(text string) string { return string(r.whole([]byte(text))) }

func (r *Redactor) whole(text []byte) []byte {
	s := Stream{redactor: r, out: make([]byte, 0, len(text))}
	return s.scan(text, true)
}

// Writer masks each write as a whole text, which suits a log that writes one record at a time.
func (r *Redactor) Writer(w io.Writer) io.Writer { return writer{r, w} }

type writer struct {
	redactor *Redactor
	to       io.Writer
}

func (w writer) Write(text []byte) (int, error) {
	if _, err := w.to.Write(w.redactor.whole(text)); err != nil {
		return 0, err
	}
	return len(text), nil
}
