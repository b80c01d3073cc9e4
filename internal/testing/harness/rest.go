package harness

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"testing"
)

// API calls the gateway's HTTP routes with fixed headers. Every response must agree with api/openapi.yaml.
type API struct {
	gateway *Gateway
	header  http.Header
}

// Response is a whole HTTP response.
type Response struct {
	Status int
	Header http.Header
	Body   []byte

	t       testing.TB
	request string
}

// Message is an entry of a conversation's history.
type Message struct {
	ID      string `json:"id"`
	Role    string `json:"role"`
	Content string `json:"content"`
	Status  string `json:"status"`
	Error   *struct{ Code string }
}

// API calls as the bearer of token, or as nobody if it is empty.
func (g *Gateway) API(token string) API {
	api := API{g, http.Header{}}
	if token != "" {
		api.header.Set("Authorization", "Bearer "+token)
	}
	return api
}

// With returns a copy that sends one more header.
func (a API) With(name, value string) API {
	a.header = a.header.Clone()
	a.header.Set(name, value)
	return a
}

// Get is Do with GET.
func (a API) Get(path string) *Response {
	a.gateway.t.Helper()
	return a.Do(http.MethodGet, path, nil)
}

// Post is Do with POST.
func (a API) Post(path string, body any) *Response {
	a.gateway.t.Helper()
	return a.Do(http.MethodPost, path, body)
}

// Do sends body as JSON, or as it is if it is a string.
func (a API) Do(method, path string, body any) *Response {
	t := a.gateway.t
	t.Helper()
	response, err := a.gateway.httpAPI.Do(a.request(method, path, body))
	must(t, err)
	defer response.Body.Close()
	return a.gateway.readResponse(response)
}

// Messages returns the first page of a conversation's history.
func (a API) Messages(conversation string) []Message {
	a.gateway.t.Helper()
	return Decode[[]Message](a.Get("/api/conversations/" + url.PathEscape(conversation) + "/messages"))
}

func (a API) request(method, path string, body any) *http.Request {
	t := a.gateway.t
	t.Helper()
	var data []byte
	if text, ok := body.(string); ok {
		data = []byte(text)
	} else if body != nil {
		data = marshal(t, body)
	}
	request, err := http.NewRequestWithContext(t.Context(), method, a.gateway.URL+path, bytes.NewReader(data))
	must(t, err)
	request.Header = a.header.Clone()
	if body != nil && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", "application/json")
	}
	return request
}

func (g *Gateway) readResponse(response *http.Response) *Response {
	t := g.t
	t.Helper()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	if g.Released == "" {
		checkAgainstSpec(t, response, body)
	}
	return &Response{response.StatusCode, response.Header, body, t, response.Request.Method + " " + response.Request.URL.RequestURI()}
}

// OK fails the test unless the status is 2xx.
func (r *Response) OK() *Response {
	r.t.Helper()
	if r.Status/100 != 2 {
		r.t.Fatalf("%s: %d %.500s", r.request, r.Status, r.Body)
	}
	return r
}

// Refused checks the status and the error's code, and returns its message.
func (r *Response) Refused(status int, code string) string {
	r.t.Helper()
	var refusal struct{ Code, Message string }
	if err := json.Unmarshal(r.Body, &refusal); err != nil || r.Status != status || refusal.Code != code || refusal.Message == "" {
		r.t.Errorf("%s: got %d %.500s, want %d with code %s", r.request, r.Status, r.Body, status, code)
	}
	return refusal.Message
}

// Decode returns the body of a successful response.
func Decode[T any](r *Response) T {
	r.t.Helper()
	var body T
	must(r.t, json.Unmarshal(r.OK().Body, &body))
	return body
}

// marshal leaves <, > and & as they are, as JavaScript does.
func marshal(t testing.TB, value any) []byte {
	t.Helper()
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	must(t, encoder.Encode(value))
	return bytes.TrimSpace(data.Bytes())
}
