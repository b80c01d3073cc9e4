package rawsocket

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"syscall"
	"testing"
)

func pair(t *testing.T) (near, far *net.TCPConn) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if near, err = net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr)); err == nil {
		far, err = listener.AcceptTCP()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { near.Close(); far.Close() })
	return near, far
}

func TestAFullSocketTakesNothingAndLosesNothing(t *testing.T) {
	near, far := pair(t)
	sent := make([]byte, 64<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	writer, rest := NewWriter(near), sent
	for taken := 1; taken > 0; rest = rest[taken:] {
		taken = writer.Offer(rest)
	}
	if len(rest) == 0 || len(rest) == len(sent) {
		t.Fatalf("%d of %d bytes are left, with nobody reading", len(rest), len(sent))
	}
	go func() {
		_, _ = near.Write(rest)
		near.Close()
	}()
	if got, err := io.ReadAll(Reading(far)); err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("read %d of %d bytes: %v", len(got), len(sent), err)
	}
	if taken := writer.Offer(sent); taken != 0 {
		t.Fatalf("a closed socket took %d bytes", taken)
	}
}

func TestAResetOrACloseIsNoCleanEnd(t *testing.T) {
	near, far := pair(t)
	_ = far.SetLinger(0)
	far.Close()
	if _, err := io.ReadAll(Reading(near)); !errors.Is(err, syscall.ECONNRESET) {
		t.Fatalf("after a reset: %v", err)
	}
	near, _ = pair(t)
	reader := Reading(near)
	go near.Close()
	if _, err := io.ReadAll(reader); !errors.Is(err, net.ErrClosed) {
		t.Fatalf("after a close: %v", err)
	}
}
