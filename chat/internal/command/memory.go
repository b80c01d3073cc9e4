package command

import "context"

func (d *Dispatcher) memory(context.Context, *invocation) (string, error) { return "", nil }
func (d *Dispatcher) forget(context.Context, *invocation) (string, error) { return "", nil }
