// Package origin compares the scheme, host and port of addresses, to decide where a credential may go.
package origin

import (
	"net/netip"
	"net/url"
	"strings"
)

// Of returns an address without its user, path and query.
func Of(u *url.URL) string { return u.Scheme + "://" + u.Host }

// Same reports whether two addresses have the same scheme, host and port.
func Same(a, b *url.URL) bool {
	host := func(u *url.URL) string {
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
		return strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
	}
	return a.Scheme == b.Scheme && host(a) == host(b)
}

// IsLoopback reports whether the address names this machine. It resolves no name.
func IsLoopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return strings.EqualFold(u.Hostname(), "localhost") || (err == nil && address.IsLoopback())
}

// IsSafe reports whether a request to the address is encrypted, or stays on this machine.
func IsSafe(u *url.URL) bool {
	return u.Scheme == "https" || (u.Scheme == "http" && IsLoopback(u))
}
