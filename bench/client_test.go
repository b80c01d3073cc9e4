//go:build peers && linux

package bench

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/parley/parley/internal/testing/harness"
)

var dialer = websocket.Dialer{ReadBufferSize: 1024, WriteBufferPool: new(sync.Pool), HandshakeTimeout: harness.Patience}

// client is the least Socket.IO client that can check a stream, so that it leaves the processors to the server.
type client struct {
	*websocket.Conn
	packet bytes.Buffer
	// agentID is empty for the conversation's agent.
	agentID string
}

// dial returns once the client has joined /chat.
func dial(addr, token string) (*client, error) {
	conn, _, err := dialer.Dial("ws://"+addr+"/socket.io/?EIO=4&transport=websocket", nil) //nolint:bodyclose // gorilla's needs no closing.
	if err != nil {
		return nil, err
	}
	c := &client{Conn: conn}
	if err := c.until("0{"); err != nil {
		return nil, err
	}
	if err := c.write(`40/chat,{"token":%q}`, token); err != nil {
		return nil, err
	}
	return c, c.until("40/chat")
}

func (c *client) write(format string, args ...any) error {
	return c.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, format, args...))
}

// read returns the next packet but a ping, and fails on a refusal.
func (c *client) read() ([]byte, error) {
	for {
		_, r, err := c.NextReader()
		if err != nil {
			return nil, err
		}
		c.packet.Reset()
		if _, err := c.packet.ReadFrom(r); err != nil {
			return nil, err
		}
		switch packet := c.packet.Bytes(); {
		case bytes.HasPrefix(packet, []byte("44")), bytes.HasPrefix(packet, []byte(`42/chat,["error"`)):
			return nil, fmt.Errorf("refused: %s", packet)
		case string(packet) != "2":
			return packet, nil
		}
		if err := c.write("3"); err != nil {
			return nil, err
		}
	}
}

func (c *client) until(prefix string) error {
	for {
		if packet, err := c.read(); err != nil || bytes.HasPrefix(packet, []byte(prefix)) {
			return err
		}
	}
}

// idle answers pings until the connection is closed.
func (c *client) idle() { go func() { _ = c.until("never") }() }

func (c *client) send(conversation string, tokens int) error {
	return c.say(conversation, prompt(tokens))
}

func (c *client) say(conversation, text string) error {
	choice := ""
	if c.agentID != "" {
		choice = fmt.Sprintf(`,"agentId":%q`, c.agentID)
	}
	return c.write(`42/chat,["message",{"conversationId":%q,"clientMessageId":%q,"content":%q%s}]`, conversation, rand.Text(), text, choice)
}

// receive reads one turn, checks that its tokens are all there and in order, and appends each one's delay in milliseconds.
func (c *client) receive(tokens int, delays []float64) ([]float64, error) {
	if err := c.SetReadDeadline(time.Now().Add(harness.Patience + time.Duration(tokens)*tokenInterval)); err != nil {
		return nil, err
	}
	for next := 0; ; {
		packet, err := c.read()
		if err != nil {
			return nil, err
		}
		if bytes.HasPrefix(packet, []byte(`42/chat,["agent:end"`)) {
			if next != tokens || !bytes.Contains(packet, []byte(`"completed"`)) {
				return nil, fmt.Errorf("after %d of %d tokens: %s", next, tokens, packet)
			}
			return delays, nil
		}
		now := time.Since(epoch).Microseconds()
		_, text, _ := bytes.Cut(packet, []byte(`"text":"`))
		text, _, _ = bytes.Cut(text, []byte(`"`))
		for token := range bytes.FieldsSeq(text) {
			number, stamp, _ := bytes.Cut(token, []byte(":"))
			written, err := strconv.ParseInt(string(stamp), 10, 64)
			if n, _ := strconv.Atoi(string(number)); err != nil || n != next {
				return nil, fmt.Errorf("token %d came as %q", next, token)
			}
			next, delays = next+1, append(delays, float64(now-written)/1000)
		}
	}
}

// turn is one whole exchange with an instant model.
func (c *client) turn(conversation string) error { return c.turnAbout(conversation, "") }

func (c *client) turnAbout(conversation, text string) error {
	err := c.say(conversation, text+prompt(1))
	if err == nil {
		_, err = c.receive(1, nil)
	}
	return err
}
