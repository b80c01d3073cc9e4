package overload

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/gorilla/websocket"
)

// payloadBytes is just within the default limit.
const payloadBytes = 4<<20 - 100

// EmptyObjects sends six of the largest bodies at once, each a list of empty attachments. They must be refused.
func (m Member) EmptyObjects(ctx context.Context) error {
	body := `{"content":"x","attachments":[{}` + strings.Repeat(",{}", payloadBytes/3) + `]}`
	return AtOnce(6, func(int) error {
		_, err := m.call(ctx, http.MethodPost, "/api/chat", body, http.StatusBadRequest)
		return err
	})
}

// UnfinishedBodies begins so many of the largest bodies, and leaves out the last byte of each. They stay open until ctx ends.
func (m Member) UnfinishedBodies(ctx context.Context, count int) error {
	const head = "POST /api/chat HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
	request := fmt.Sprintf(head, m.Addr, m.Token, payloadBytes+1) + strings.Repeat(" ", payloadBytes)
	return AtOnce(count, func(int) error {
		conn, err := dialSmall(ctx, "tcp", m.Addr)
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		// The write blocks while the gateway does not read, and fails once it refuses.
		go io.Copy(conn, strings.NewReader(request)) //nolint:errcheck
		return nil
	})
}

// UnfinishedPackets is UnfinishedBodies on WebSockets.
func (m Member) UnfinishedPackets(ctx context.Context, count int) error {
	packet := []byte(`42/chat,["message",` + strings.Repeat(" ", payloadBytes))
	return AtOnce(count, func(int) error {
		conn, err := m.join(ctx)
		if err != nil {
			return err
		}
		unfinished, err := conn.NextWriter(websocket.TextMessage)
		if err != nil {
			return err
		}
		go unfinished.Write(packet) //nolint:errcheck // As above.
		return nil
	})
}

// dialSmall keeps what the gateway does not read out of the kernel. Filling hundreds of large buffers takes seconds.
func dialSmall(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return conn, conn.(*net.TCPConn).SetWriteBuffer(128 << 10)
}

// join returns a WebSocket that has joined /chat, and is closed when ctx ends.
func (m Member) join(ctx context.Context) (*websocket.Conn, error) {
	dialer := websocket.Dialer{NetDialContext: dialSmall}
	conn, _, err := dialer.DialContext(ctx, "ws://"+m.Addr+"/socket.io/?EIO=4&transport=websocket", nil) //nolint:bodyclose // gorilla's needs no closing.
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	err = conn.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, `40/chat,{"token":%q}`, m.Token))
	for packet := []byte{}; err == nil && !strings.HasPrefix(string(packet), "40/chat"); {
		_, packet, err = conn.ReadMessage()
	}
	return conn, err
}
