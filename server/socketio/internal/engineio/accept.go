package engineio

import (
	"bufio"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// readBuffer is small because every idle connection holds one, and long reads bypass it. gorilla takes no less than 257 bytes.
const readBuffer = 288

// The upgrader's own write buffers let that of the HTTP server go. With no ReadBufferSize it keeps the reader that Hijack gives it.
var upgrader = websocket.Upgrader{
	HandshakeTimeout: 10 * time.Second,
	WriteBufferSize:  128,
	WriteBufferPool:  new(sync.Pool),
	CheckOrigin:      func(*http.Request) bool { return true }, // the caller's job, for every transport
}

// acceptWebSocket also returns the buffer from which the connection reads, so that one can wait for data without reading it.
func acceptWebSocket(w http.ResponseWriter, r *http.Request) (*websocket.Conn, *bufio.Reader, error) {
	h := &hijacker{ResponseWriter: w}
	ws, err := upgrader.Upgrade(h, r, nil)
	return ws, h.incoming, err
}

type hijacker struct {
	http.ResponseWriter
	incoming *bufio.Reader
}

func (h *hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(h.ResponseWriter).Hijack()
	// gorilla refuses a client that has sent data already.
	if err != nil || buffers.Reader.Buffered() > 0 {
		return conn, buffers, err
	}
	h.incoming = bufio.NewReaderSize(conn, readBuffer)
	return conn, bufio.NewReadWriter(h.incoming, buffers.Writer), nil
}
