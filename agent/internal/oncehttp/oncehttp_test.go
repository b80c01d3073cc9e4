package oncehttp

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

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
			_, err := NewEndpoint(server.URL, nil).Probe(t.Context())
			expect.Contains(t, faultOf(t, err).Cause, "redirect")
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

func TestAProbeAcceptsAServerThatKnowsOnlyPost(t *testing.T) {
	for status, passes := range map[int]bool{204: true, 401: true, 404: true, 405: true, 501: true, 502: false, 503: false} {
		server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodOptions || r.ContentLength != 0 {
				t.Errorf("the probe is a %s of %d bytes", r.Method, r.ContentLength)
			}
			w.WriteHeader(status)
		})
		_, err := NewEndpoint(server.URL, nil).Probe(t.Context())
		expect.Equal(t, "passed", err == nil, passes, status, err)
	}
}
