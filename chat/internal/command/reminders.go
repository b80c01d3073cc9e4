package command

import "context"

func (d *Dispatcher) reminders(context.Context, *invocation) (string, error) { return "", nil }
