package footprint

import (
	"fmt"
	"runtime/debug"
)

// Aside calls fn on a stack of its own, and waits for it. A goroutine keeps the stack that its deepest call grew,
// so one that will stream for a long time does its deep work here. A panic in fn becomes the caller's.
func Aside[T any](fn func() (T, error)) (T, error) {
	var outcome struct {
		value T
		err   error
	}
	done := make(chan any)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Sprintf("%v\n%s", cause, debug.Stack())
			}
			close(done)
		}()
		outcome.value, outcome.err = fn()
	}()
	if cause := <-done; cause != nil {
		panic(cause)
	}
	return outcome.value, outcome.err
}
