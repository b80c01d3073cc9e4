package exchange

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/parley/parley/agent/provider/internal/keepalive"
)

// newTransport speaks HTTP/1.1 alone. HTTP/2 would pass every chunk between goroutines, and let one dead connection stall many answers.
// It follows no redirect, so the key reaches only the configured host.
func newTransport(endpoint string) http.RoundTripper {
	secure := &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	if server, err := url.Parse(endpoint); err == nil {
		if proxy, err := http.ProxyFromEnvironment(&http.Request{URL: server}); proxy == nil && err == nil {
			return keepalive.New(server, secure)
		}
	}
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Transport{
		Protocols:              &protocols,
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig:        secure,
		TLSHandshakeTimeout:    15 * time.Second,
		MaxIdleConnsPerHost:    keepalive.MaxIdle,
		IdleConnTimeout:        keepalive.IdleTime,
		MaxResponseHeaderBytes: keepalive.MaxHeaderBytes,
		DisableCompression:     true,
	}
}
