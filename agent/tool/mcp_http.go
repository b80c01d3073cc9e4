package tool

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/parley/parley/internal/origin"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	sessionHeader = "Mcp-Session-Id"
	maxRedirects  = 3
)

// ErrRefused is wrapped by the error of a request that the server turned away unread, for want of a good credential.
var ErrRefused = errors.New("the server refused the gateway's credential")

// httpRefusal is a call's answer from a server or proxy that did not accept it, such as a 403 or a 413. The SDK would end the session over that.
type httpRefusal struct {
	status int
	text   string
}

func (r httpRefusal) Error() string { return fmt.Sprintf("the server answered HTTP %d", r.status) }

// httpTransport sends the requests of one session. They may hold credentials, and go to the configured origin alone.
type httpTransport struct {
	server *mcpServer
	// version is the protocol's, once it is agreed.
	version atomic.Pointer[string]
}

func (t *httpTransport) client() *http.Client {
	return &http.Client{Transport: t, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		// Many servers redirect /mcp to /mcp/. A redirect that changes the method has lost the message.
		if len(via) > maxRedirects || req.Method != via[0].Method {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

func (t *httpTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	configured, err := url.Parse(t.server.cfg.URL)
	if err != nil {
		return nil, finalError{err}
	}
	if !origin.Same(req.URL, configured) {
		return nil, finalError{fmt.Errorf("the server points to %s://%s, which is not the origin of its url", req.URL.Scheme, req.URL.Host)}
	}
	req = req.Clone(req.Context())
	for name, text := range t.server.cfg.Headers {
		req.Header.Set(name, text)
	}
	if version := t.version.Load(); version != nil && req.Header.Get(versionHeader) == "" {
		req.Header.Set(versionHeader, *version)
	}
	response, err := t.send(req)
	if err != nil {
		return nil, finalError{err}
	}
	if req.Method == http.MethodGet && req.Context().Value(openCallKey{}) == nil {
		// This stream lasts as long as the session, and its reader bounds each event.
		return response, nil
	}
	return bounded(req, response, t.server.messageBytes)
}

// send makes errors of a refused credential and of a server that is unwell. Neither then ends the session, or brings on another handshake.
func (t *httpTransport) send(req *http.Request) (*http.Response, error) {
	next := http.DefaultTransport
	if t.server.bearer != nil {
		next = t.server.bearer
	}
	response, err := next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	switch response.StatusCode {
	case http.StatusUnauthorized:
		err = fmt.Errorf("%w: HTTP %d", ErrRefused, response.StatusCode)
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		err = fmt.Errorf("the server answered HTTP %d", response.StatusCode)
	default:
		return response, nil
	}
	_ = response.Body.Close() // It is not read.
	return nil, err
}

func isEventStream(response *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // It is empty after an error.
	return mediaType == "text/event-stream"
}

// bounded reads all but a stream at once, since the SDK ends the session over a body that it cannot read.
func bounded(req *http.Request, response *http.Response, limit int) (*http.Response, error) {
	body := &boundedBody{ReadCloser: response.Body, room: limit}
	body.call, _ = req.Context().Value(openCallKey{}).(*openCall)
	response.Body = body
	if isEventStream(response) {
		return response, nil
	}
	defer body.Close()
	whole, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	// A 404 does say that the session has ended, and the SDK copes with a refusal in JSON-RPC.
	refused := response.StatusCode/100 == 4 && response.StatusCode != http.StatusNotFound && len(decodeMessages(whole)) == 0
	if refused && body.call != nil && req.Method == http.MethodPost {
		return nil, httpRefusal{status: response.StatusCode, text: strings.ToValidUTF8(string(whole), "")}
	}
	response.Body = io.NopCloser(bytes.NewReader(whole))
	return response, nil
}

// boundedBody aborts the call, if there is one, whose answer is too large. The SDK would ask for that answer again.
type boundedBody struct {
	io.ReadCloser
	room int
	call *openCall
}

func (b *boundedBody) Read(p []byte) (int, error) {
	if b.room < 0 {
		if b.call != nil {
			b.call.abort(errTooLarge)
		}
		return 0, errTooLarge
	}
	n, err := b.ReadCloser.Read(p)
	b.room -= n
	return n, err
}

// resolve makes an address absolute.
func resolve(base, reference string) (string, error) {
	u, err := url.Parse(base)
	if err == nil {
		u, err = u.Parse(reference)
	}
	if err != nil {
		return "", err
	}
	return u.String(), nil
}
