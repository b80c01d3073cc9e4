package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/parley/parley/server/internal/payload"
	"github.com/parley/parley/wire"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
	// uncountedBodyBytes is less than a connection takes anyway.
	uncountedBodyBytes = 8 << 10
)

// readJSON holds a body to the limits of an event's payload. An empty body leaves into as it is.
func (s *Server) readJSON(c echo.Context, into any) error {
	body, err := s.readBody(c)
	if err != nil || len(body) == 0 {
		return err
	}
	if err := s.sockets.CheckJSON(body); err != nil {
		return wire.Errorf(wire.CodeInvalidRequest, "the body is refused: %v", err)
	}
	if err := s.holdMemory(c, payload.Working, payload.Memory(body)); err != nil {
		return err
	}
	return payload.Decode(body, into)
}

// readBody takes no memory from the budget for a body of up to uncountedBodyBytes.
func (s *Server) readBody(c echo.Context) ([]byte, error) {
	limit := s.deps.Config.Limits().PayloadBytes
	if c.Get(principalKey) == nil {
		limit = min(limit, maxHeaderBytes)
	}
	source := http.MaxBytesReader(c.Response().Writer, c.Request().Body, int64(limit))
	body, err := io.ReadAll(io.LimitReader(source, uncountedBodyBytes+1))
	if err == nil && len(body) > uncountedBodyBytes {
		expected := limit
		if stated := c.Request().ContentLength; stated > 0 && stated < int64(limit) {
			expected = int(stated)
		}
		if err := s.holdMemory(c, payload.Transferring, expected); err != nil {
			return nil, err
		}
		// A buffer that grew as it was filled would take twice what is held for it.
		whole := bytes.NewBuffer(slices.Grow(body, expected-len(body)+bytes.MinRead))
		_, err = whole.ReadFrom(source)
		body = whole.Bytes()
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, wire.Errorf(wire.CodeTooLarge, "the body is over the limit of %d bytes (limits.payload_bytes)", limit)
	}
	if err != nil {
		return nil, wire.Errorf(wire.CodeInvalidRequest, "the body did not arrive whole")
	}
	return body, nil
}

func pageSize(limit *int) (int, error) {
	if limit == nil {
		return defaultPageSize, nil
	}
	if *limit < 1 || *limit > maxPageSize {
		return 0, wire.Errorf(wire.CodeInvalidRequest, "limit must be from 1 to %d", maxPageSize)
	}
	return *limit, nil
}

// writeList answers with a bare array, which is never null.
func writeList[T, V any](c echo.Context, items []T, view func(T) V) error {
	return c.JSON(http.StatusOK, views(items, view))
}

func views[T, V any](items []T, view func(T) V) []V {
	all := make([]V, len(items))
	for i, item := range items {
		all[i] = view(item)
	}
	return all
}
