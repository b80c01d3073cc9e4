package rawsocket

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// call is one read or write. Its function is made once, so that neither allocates.
type call struct {
	socket syscall.RawConn
	data   []byte
	count  int
	errno  syscall.Errno
}

func (c *call) make(trap, fd uintptr) {
	for c.errno = syscall.EINTR; c.errno == syscall.EINTR; {
		var count uintptr
		count, _, c.errno = syscall.RawSyscall(trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(c.data))), uintptr(len(c.data)))
		c.count = max(int(count), 0)
	}
}

func bare(conn net.Conn) (socket syscall.RawConn) {
	if direct, ok := conn.(syscall.Conn); ok {
		socket, _ = direct.SyscallConn()
	}
	return socket
}

// Writer writes what a socket takes at once, and never waits. One goroutine at a time may use it.
type Writer struct {
	call
	attempt func(fd uintptr)
}

// NewWriter returns nil for a connection that is not a bare socket, as under TLS.
func NewWriter(conn net.Conn) *Writer {
	w := &Writer{call: call{socket: bare(conn)}}
	if w.socket == nil {
		return nil
	}
	w.attempt = func(fd uintptr) { w.make(syscall.SYS_WRITE, fd) }
	return w
}

// Offer returns how many bytes were taken. It leaves any error to be met by the ordinary write of the rest.
func (w *Writer) Offer(data []byte) int {
	w.data, w.count = data, 0
	_ = w.socket.Control(w.attempt)
	w.data = nil
	return w.count
}

type reader struct {
	net.Conn
	call
	attempt func(fd uintptr) (done bool)
}

// Reading returns conn with a cheaper Read, which one goroutine at a time may call.
func Reading(conn net.Conn) net.Conn {
	r := &reader{Conn: conn, call: call{socket: bare(conn)}}
	if r.socket == nil {
		return conn
	}
	r.attempt = func(fd uintptr) bool {
		r.make(syscall.SYS_READ, fd)
		return r.errno != syscall.EAGAIN
	}
	return r
}

func (r *reader) Read(p []byte) (int, error) {
	r.data = p
	err := r.socket.Read(r.attempt)
	r.data = nil
	switch {
	case err != nil:
		return 0, err
	case r.errno != 0:
		return 0, os.NewSyscallError("read", r.errno)
	case r.count == 0 && len(p) > 0:
		return 0, io.EOF
	}
	return r.count, nil
}
