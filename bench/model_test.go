//go:build peers && linux

package bench

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/testpeer"
)

const tokenInterval = 50 * time.Millisecond

// A chunk has the fields, and so the size, of one of OpenAI's.
const (
	chunkHead = `data: {"id":"chatcmpl-B9MBs8CjcvOU2jLn4n570S5qMJKcT","object":"chat.completion.chunk","created":1766700000,"model":"m",` +
		`"service_tier":"default","system_fingerprint":"fp_44709d6fcb","choices":[{"index":0,"delta":{`
	chunkTail = `},"logprobs":null,"finish_reason":null}]}` + "\n\n"
	streamEnd = chunkHead + `},"finish_reason":"stop"}],"usage":{"prompt_tokens":20,"completion_tokens":10,"total_tokens":30}}` + "\n\ndata: [DONE]\n\n"
)

var epoch = time.Now()

// prompt asks the model for so many tokens. The first comes at once.
func prompt(tokens int) string { return fmt.Sprint("tokens=", tokens, ";") }

// askForTable asks the model for costlyTable, whose head has 2,048 columns.
const askForTable, tableEnd = "a wide table, please", "finis"

var costlyTable = strings.Repeat("|a", 2048) + "|\n" + strings.Repeat("|-", 2048) + "|\n" + strings.Repeat("b\n", 4096) + tableEnd

// model is the address of a mock model, and the environment in which Go and Node trust its certificate.
type model struct {
	url string
	env []string
	*mock
}

// mock is the state of a model's server.
type mock struct {
	// capacity is how many calls it serves at once. With 0 it refuses none.
	capacity, serving atomic.Int64
	lastRequestBytes  atomic.Int64
}

func plainModel(t *testing.T) model {
	server, m := newModelServer(t)
	server.Start()
	return model{url: server.URL + "/v1", mock: m}
}

// tlsModel offers HTTP/2 and HTTP/1.1, as a hosted model does.
func tlsModel(t *testing.T) model {
	files := testpeer.NewCertificate(t)
	certificate, err := tls.LoadX509KeyPair(files.CertFile, files.KeyFile)
	must(t, err)
	server, m := newModelServer(t)
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	server.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: 100}
	server.StartTLS()
	return model{url: server.URL + "/v1", env: []string{"SSL_CERT_FILE=" + files.CertFile, "NODE_EXTRA_CA_CERTS=" + files.CertFile}, mock: m}
}

func newModelServer(t *testing.T) (*httptest.Server, *mock) {
	m := &mock{}
	server := httptest.NewUnstartedServer(m)
	t.Cleanup(server.Close)
	return server, m
}

// ServeHTTP serves tokens of the form "number:microseconds ", stamped as they are written. Unlike fakemodel it checks
// and keeps nothing, since it shares the processors with what is measured.
func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.lastRequestBytes.Store(int64(len(body)))
	serving := m.serving.Add(1)
	defer m.serving.Add(-1)
	if capacity := m.capacity.Load(); capacity > 0 && serving > capacity {
		http.Error(w, "too many requests", http.StatusTooManyRequests)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	at := bytes.LastIndex(body, []byte("tokens="))
	if at < 0 && bytes.Contains(body, []byte(askForTable)) {
		fmt.Fprintf(w, `%s"content":%q%s%s`, chunkHead, costlyTable, chunkTail, streamEnd)
		return
	}
	var tokens int64
	if _, err := fmt.Fscanf(bytes.NewReader(body[max(0, at):]), "tokens=%d;", &tokens); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	writeTokens(w, tokens)
}

func writeTokens(w http.ResponseWriter, tokens int64) {
	pace := time.NewTicker(tokenInterval)
	defer pace.Stop()
	var chunk []byte
	for n := range tokens {
		if n > 0 {
			w.(http.Flusher).Flush()
			<-pace.C
		}
		chunk = strconv.AppendInt(append(chunk[:0], chunkHead+`"content":"`...), n, 10)
		chunk = strconv.AppendInt(append(chunk, ':'), time.Since(epoch).Microseconds(), 10)
		chunk = append(chunk, ` "`+chunkTail...)
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
	_, _ = io.WriteString(w, streamEnd)
}
