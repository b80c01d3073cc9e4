package sdk

import "github.com/parley/parley/internal/keyedqueue"

// Queue runs jobs in order for each key, such as a chat, and lets no key wait for another. It is for a plugin that
// cannot use an [Inbox]. The zero value is ready for use on any goroutine, and must not be copied once used.
//
// It has no bound: take room for each message from a [Quota].
type Queue[K comparable] struct {
	jobs keyedqueue.Queue[K]
}

// Add returns at once. Job is called on another goroutine, when the key's earlier jobs have returned.
func (q *Queue[K]) Add(key K, job func()) {
	_ = q.jobs.Add(key, 0, job) // A queue without limits refuses nothing.
}
