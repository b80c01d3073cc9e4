package config

import (
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const defaultListen = "127.0.0.1:14242"

func readServer(t *table) Server {
	return Server{
		Listen:          readListen(t.get("listen")),
		PublicURL:       t.get("public_url").baseURL(),
		AllowedOrigins:  each(t.get("allowed_origins"), readOrigin),
		TrustedProxies:  each(t.get("trusted_proxies"), readProxy),
		ShutdownTimeout: t.get("shutdown_timeout").duration(30*time.Second, time.Millisecond),
		PingInterval:    t.get("ping_interval").duration(25*time.Second, time.Millisecond),
		PingTimeout:     t.get("ping_timeout").duration(20*time.Second, time.Millisecond),
		TLS:             readTLS(t.get("tls").table()),
	}
}

// BaseURL is where browsers reach the gateway: PublicURL, or else the address on which it listens. It has no trailing slash.
func (s Server) BaseURL() string {
	if s.PublicURL != "" {
		return strings.TrimSuffix(s.PublicURL, "/")
	}
	host, port, _ := net.SplitHostPort(s.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port)
}

func readListen(v value) string {
	address, ok := v.token("an address")
	if !ok {
		return defaultListen
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || strings.ContainsAny(host+port, "/ ") {
		v.fail("is not of the form host:port", `write it as "`+defaultListen+`"`)
	} else if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		v.fail("the port must be from 1 to 65535", "choose a fixed port, such as 14242")
	}
	return address
}

func readOrigin(v value) string {
	text, ok := v.token("an origin")
	if !ok {
		return ""
	}
	u, err := url.Parse(strings.ToLower(text))
	switch {
	case strings.Contains(text, "*"):
		v.fail("holds a wildcard, which would let other sites use a visitor's session", "list each origin")
	case err != nil || u.Scheme == "" || u.Hostname() == "":
		v.fail("is not an origin", "write it as https://app.example.com")
	case u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "":
		v.fail("holds more than an origin", "keep only the scheme, host and port")
	default:
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
		return u.Scheme + "://" + strings.TrimSuffix(u.Host, defaultPort)
	}
	return ""
}

func readProxy(v value) netip.Prefix {
	text, ok := v.token("an address")
	if address, err := netip.ParseAddr(text); err == nil {
		address = address.Unmap()
		return netip.PrefixFrom(address, address.BitLen())
	}
	prefix, err := netip.ParsePrefix(text)
	if ok && err != nil {
		v.fail("is not an IP address or range", "write it as 10.0.0.5 or 10.0.0.0/8")
	}
	return prefix.Masked()
}
