package server

import (
	"encoding/json"
	"errors"

	"github.com/labstack/echo/v4"

	"github.com/parley/parley/internal/batch"
	"github.com/parley/parley/server/internal/payload"
	"github.com/parley/parley/server/internal/sink"
)

// copiesOfBatch are the rows as read, the encoder's buffer, and the JSON.
const copiesOfBatch = 3

// writeBatches answers as writeList does, with one batch in memory at a time. It takes that memory before it sends anything, so a
// refusal has its status.
func writeBatches[T, V any](s *Server, c echo.Context, list batch.List[T], view func(T) V) error {
	if len(list) == 0 {
		return writeList(c, nil, view)
	}
	// As with a body, a small list takes nothing from the budget.
	if list.Largest() > maxHeaderBytes {
		if err := s.holdMemory(c, payload.Transferring, copiesOfBatch*list.Largest()); err != nil {
			return err
		}
	}
	res := c.Response()
	for i, b := range list {
		items, err := b.Read(c.Request().Context())
		if err != nil {
			return s.failList(c, err)
		}
		array, err := json.Marshal(views(items, view))
		if err != nil {
			return s.failList(c, err)
		}
		// The batches join into one array: only the first opens it, and only the last closes it.
		if i > 0 {
			array[0] = ','
		}
		if i < len(list)-1 {
			array = array[:len(array)-1]
		} else {
			array = append(array, '\n')
		}
		res.Header().Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
		sink.ExtendWriteDeadline(res)
		if _, err := res.Write(array); err != nil {
			return err
		}
	}
	return nil
}

// errCutShort says that an answer has failed after its first part was sent.
var errCutShort = errors.New("the answer was cut short")

// failList returns err if the client can still be told it.
func (s *Server) failList(c echo.Context, err error) error {
	if !c.Response().Committed {
		return err
	}
	_ = s.explain(err, routeOf(c)) // It counts and logs the cause.
	return errCutShort
}
