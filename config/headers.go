package config

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Headers are the headers that a provider is sent. Unlike a map they can be compared, and so can a Provider.
type Headers struct{ lines string }

// HTTP returns a copy of the headers.
func (h Headers) HTTP() http.Header {
	header := http.Header{}
	for line := range strings.Lines(h.lines) {
		name, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		header.Set(name, text)
	}
	return header
}

// transportHeaders describe the request's body or its connection, so no setting can be right for them.
var transportHeaders = []string{"Connection", "Content-Length", "Content-Type", "Host", "Transfer-Encoding"}

func readHeaders(v value) Headers {
	pairs := readPairs(v, validHeader)
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		if slices.Contains(transportHeaders, http.CanonicalHeaderKey(name)) {
			v.child(name, pairs[name]).fail("is a header that the gateway sets itself", "remove it")
		}
		lines.WriteString(name + ":" + pairs[name] + "\n")
	}
	return Headers{lines.String()}
}
