package engineio

import (
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// chunksPerWrite bounds one system call, so that the write deadline measures
// progress and the backlog shrinks while a long queue drains.
const chunksPerWrite = 16

// The upgrader's own buffers replace the HTTP server's larger ones, which every
// idle connection would otherwise keep. Long reads bypass the read buffer.
var upgrader = websocket.Upgrader{
	HandshakeTimeout: 10 * time.Second,
	ReadBufferSize:   512,
	WriteBufferSize:  128,
	WriteBufferPool:  new(sync.Pool),
	CheckOrigin:      func(*http.Request) bool { return true }, // the caller's job, for every transport
}

var closeFrame = websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")

// serveWebSocket completes a handshake that began on WebSocket.
func (s *Session) serveWebSocket(w http.ResponseWriter, r *http.Request) {
	ws, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		s.abort("WebSocket handshake failed")
		return
	}
	s.mu.Lock()
	attached := s.attachLocked(ws)
	if attached {
		s.srv.running.Go(func() { s.readLoop(ws) })
	}
	s.mu.Unlock()
	if !attached {
		_ = ws.Close()
	}
}

// attachLocked makes ws the session's transport, unless the session has ended.
func (s *Session) attachLocked(ws *websocket.Conn) bool {
	if s.state == stateClosed {
		return false
	}
	_ = ws.SetReadDeadline(time.Time{}) // the heartbeat takes over
	s.ws = ws
	s.flushLocked()
	return true
}

// readLoop goes on reading while the session closes, because closing a socket
// with unread data resets it, and the client would lose the last messages.
func (s *Session) readLoop(ws *websocket.Conn) {
	defer ws.Close()
	defer s.abort("transport closed")
	s.handleControlFrames(ws)
	for {
		opcode, r, err := ws.NextReader()
		if err != nil {
			return
		}
		if s.ctx.Err() != nil {
			continue // NextReader discards the message
		}
		if err := s.readMessage(r, opcode == websocket.BinaryMessage); err != nil {
			return
		}
	}
}

func (s *Session) readMessage(r io.Reader, binary bool) error {
	violation, err := s.readPayload(r, func(packet []byte) *Violation { return s.receive(packet, binary) })
	if err != nil {
		return err
	}
	if violation != nil {
		s.closeForViolation(violation)
	}
	return nil
}

// handleControlFrames replaces the default handlers, which would write between
// two parts of a queued frame.
func (s *Session) handleControlFrames(ws *websocket.Conn) {
	count := func(string) error {
		if violation := s.countPacket(); violation != nil {
			s.closeForViolation(violation)
		}
		return nil
	}
	ws.SetPongHandler(count)
	ws.SetPingHandler(func(data string) error {
		s.mu.Lock()
		_ = s.sendLocked(websocket.PongMessage, "", []byte(data)) // a closing session owes no pong
		s.mu.Unlock()
		return count(data)
	})
	ws.SetCloseHandler(func(int, string) error {
		s.mu.Lock()
		betweenFrames := !s.writing
		s.abortLocked("transport closed")
		s.mu.Unlock()
		if betweenFrames {
			_ = ws.WriteControl(websocket.CloseMessage, closeFrame, time.Now().Add(linger))
		}
		return nil
	})
}

// writeLoop is the writer goroutine. It lives only while there is data, and
// whatever is queued during one write goes out in the next.
func (s *Session) writeLoop() {
	var batch queue
	var err error

	s.mu.Lock()
	defer s.mu.Unlock()
	for err == nil && s.state != stateClosed {
		if batch.empty() {
			batch = s.queue.take()
		}
		if batch.empty() {
			break
		}
		conn := s.ws.NetConn()
		_ = conn.SetWriteDeadline(s.writeDeadline()) // under the lock, so as not to undo an abort
		s.mu.Unlock()
		var written int
		written, err = writeChunks(conn, &batch)
		s.mu.Lock()
		s.sentLocked(written)
	}
	dropped := batch.discard()
	s.unsent.Add(-int64(dropped))

	if err == nil && s.state == stateClosing {
		s.mu.Unlock()
		err = s.ws.WriteControl(websocket.CloseMessage, closeFrame, s.writeDeadline())
		s.mu.Lock()
		if s.state == stateClosing {
			s.timer.Reset(linger)
		}
	}
	if err != nil {
		s.abortLocked("write failed")
	}
	s.writing = false
}

// writeChunks writes the front of batch in one system call, and frees it.
func writeChunks(conn net.Conn, batch *queue) (freed int, err error) {
	if c := batch.head; c.next == nil {
		// The usual case, which needs no list.
		_, err = conn.Write(c.data[c.start:c.end])
		return batch.pop(), err
	}
	buffers := make(net.Buffers, 0, chunksPerWrite)
	for c := batch.head; c != nil && len(buffers) < chunksPerWrite; c = c.next {
		buffers = append(buffers, c.data[c.start:c.end])
	}
	count := len(buffers)
	_, err = buffers.WriteTo(conn)
	for range count {
		freed += batch.pop()
	}
	return freed, err
}
