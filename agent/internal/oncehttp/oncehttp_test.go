package oncehttp

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parley/parley/agent/internal/large"
	"github.com/parley/parley/agent/internal/sse"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/expect"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// raw answers with these bytes, and hangs up.
func raw(t *testing.T, response string) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, response)
		conn.Close()
	}).URL
}

// exchange posts to url, and returns the first error on the way to the end of the answer.
func exchange(ctx context.Context, url string, header http.Header) error {
	endpoint := NewEndpoint(url, header)
	defer endpoint.Close()
	answer, err := endpoint.Post(ctx, http.Header{"Idempotency-Key": {"turn"}}, []byte("{}"))
	if err != nil {
		return err
	}
	defer answer.Close()
	if err := answer.Check(); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, answer.Body)
	return err
}

func TestNoRedirectIsFollowed(t *testing.T) {
	var followed atomic.Int32
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { followed.Add(1) })
	for _, status := range []int{301, 302, 303, 307, 308} {
		for _, location := range []string{elsewhere.URL, "%zz"} {
			server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Location", location)
				w.WriteHeader(status)
			})
			failure := faultOf(t, exchange(t.Context(), server.URL, nil))
			expect.Equal(t, "fault", failure.Fault, outside.Refused, status)
			expect.Contains(t, failure.Cause, "redirect")
		}
	}
	expect.Equal(t, "requests at the other address", followed.Load(), 0)
}

func TestOnlyAConnectionThatWasNeverMadeIsUnreachable(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	status := func(line string) string { return raw(t, "HTTP/1.1 "+line+"\r\nContent-Length: 0\r\n\r\n") }
	cases := map[string]struct {
		url  string
		want outside.Fault
	}{
		"no TLS at an https url":  {strings.Replace(raw(t, ""), "http:", "https:", 1), outside.Unreachable},
		"untrusted certificate":   {untrusted.URL, outside.Refused},
		"hangs up on a new one":   {raw(t, ""), outside.Lost},
		"not HTTP":                {raw(t, "private words\r\n\r\n"), outside.Lost},
		"text among the headers":  {raw(t, "HTTP/1.1 200 OK\r\nprivate words\r\n\r\n"), outside.Lost},
		"shorter than its length": {raw(t, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"), outside.Lost},
		"no last chunk":           {raw(t, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"), outside.Lost},
		"compressed":              {raw(t, "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n"), outside.Failed},
		"401":                     {status("401 private"), outside.Refused},
		"429":                     {status("429 private"), outside.Refused},
		"500":                     {status("500 private"), outside.Failed},
		"502":                     {status("502 private"), outside.Lost},
		"504":                     {status("504 private"), outside.Lost},
		"524":                     {status("524 private"), outside.Lost},
	}
	check := func(name, url string, want outside.Fault) {
		err := exchange(t.Context(), url+"/private?key=private", nil)
		expect.Equal(t, name, faultOf(t, err).Fault, want, err)
		if strings.Contains(err.Error(), "private") {
			t.Errorf("%s: the error quotes the url or the answer: %v", name, err)
		}
	}
	for name, tc := range cases {
		check(name, tc.url, tc.want)
	}
	gone := httptest.NewServer(nil)
	gone.Close()
	check("nothing listens", gone.URL, outside.Unreachable)
}

func TestConfiguredHeadersYieldToTheRequestsOwn(t *testing.T) {
	got := make(chan http.Header, 1)
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) { got <- r.Header })
	expect.NoError(t, exchange(t.Context(), server.URL, http.Header{"Authorization": {"Bearer key"}, "Idempotency-Key": {"fixed"}}))
	header := <-got
	expect.Equal(t, "Authorization", header["Authorization"], []string{"Bearer key"})
	expect.Equal(t, "Idempotency-Key", header["Idempotency-Key"], []string{"turn"})
	expect.Equal(t, "Accept-Encoding", header["Accept-Encoding"], nil)
}

func TestWhateverArrivesIsASignOfLife(t *testing.T) {
	heard := make(chan struct{}, 3)
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusProcessing)
		<-heard
		w.(http.Flusher).Flush()
		<-heard
		_, _ = io.WriteString(w, ": keep-alive\n")
		w.(http.Flusher).Flush()
		<-heard
	})
	expect.NoError(t, exchange(WithAlive(t.Context(), func() { heard <- struct{}{} }), server.URL, nil))
}

func TestABodyIsBounded(t *testing.T) {
	flood := &body{ReadCloser: io.NopCloser(strings.NewReader("more")), alive: func() {}, read: outside.MaxStreamBytes - 1}
	_, err := io.ReadAll(flood)
	expect.Equal(t, "fault", faultOf(t, err).Fault, outside.Failed)
}

func TestAProbeOnlyConnects(t *testing.T) {
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the probe sent a %s", r.Method) })
	found, err := NewEndpoint(server.URL, nil).Probe(t.Context())
	expect.NoError(t, err)
	expect.Contains(t, found, "a server is there")

	proxied := NewEndpoint("http://agent.test", nil)
	proxied.transport.pool.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(server.URL) }
	found, err = proxied.Probe(t.Context())
	expect.NoError(t, err)
	expect.Contains(t, found, "the agent itself was not tried")

	server.Close()
	_, err = NewEndpoint(server.URL, nil).Probe(t.Context())
	expect.Equal(t, "fault", faultOf(t, err).Fault, outside.Unreachable)
}

func TestAStopAfterTheRequestHasLeftIsNeverUnreachable(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		stop()
		<-r.Context().Done()
	})
	expect.Equal(t, "fault", faultOf(t, exchange(ctx, server.URL, nil)).Fault, outside.Lost)
}

func TestALargeEventHasItsPlaceOnlyWhileItIsUsed(t *testing.T) {
	endpoint := NewEndpoint(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "data: "+strings.Repeat("x", 2*large.Bytes)+"\n\ndata: small\n\n")
	}).URL, nil)
	defer endpoint.Close()
	// readUpTo leaves an answer open at its large event, or at the one after it. A wait ends it.
	readUpTo := func(small bool) error {
		ctx, stop := context.WithCancel(t.Context())
		t.Cleanup(stop)
		answer, err := endpoint.Post(ctx, http.Header{}, nil)
		expect.NoError(t, err)
		t.Cleanup(answer.Close)
		answer.claim = endpoint.places.Claim(stop)
		answer.claimed = answer.claim.Reader(ctx, answer.Body)
		return answer.Events(4*large.Bytes, "", func(e sse.Event) (bool, error) { return !small || string(e.Data) == "small", nil })
	}
	for _, small := range []bool{true, true, false, false} {
		expect.NoError(t, readUpTo(small))
	}
	expect.Contains(t, faultOf(t, readUpTo(false)).Cause, "waiting for memory")
}
