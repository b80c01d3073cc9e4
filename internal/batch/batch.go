// Package batch splits a list of large rows, so that only a few of them need be in memory at a time.
//
// Guarantees:
//   - A batch's size is known before it is read. It is at most MaxBytes, unless the batch has a single row.
//   - The batches have the list's rows in order. One that has lost a row fails, so a short list never passes for a whole one.
package batch

import (
	"context"
	"errors"
)

const (
	// MaxBytes bounds a batch of several rows.
	MaxBytes = 1 << 20
	// rowOverhead allows for a row's IDs, times and field names.
	rowOverhead = 1 << 10
)

// ErrChanged says that a row was deleted between the making of a list and its reading.
var ErrChanged = errors.New("the list changed while it was being read")

// Row stands for a row that has not been read. Bytes is the most that its large fields take as JSON.
type Row[K any] struct {
	Key   K
	Bytes int
}

// Batch is some rows that have not been read. Bytes is the most that they take as JSON.
type Batch[T any] struct {
	Bytes int
	Read  func(context.Context) ([]T, error)
}

// List is a list whose rows are still to be read. None of its batches is empty.
type List[T any] []Batch[T]

// Split groups rows into batches. read returns the rows that have the given keys, in the same order.
func Split[K, T any](rows []Row[K], read func(context.Context, []K) ([]T, error)) List[T] {
	var list List[T]
	for len(rows) > 0 {
		keys, bytes := firstBatch(rows)
		rows = rows[len(keys):]
		list = append(list, Batch[T]{Bytes: bytes, Read: func(ctx context.Context) ([]T, error) {
			items, err := read(ctx, keys)
			if err == nil && len(items) != len(keys) {
				return nil, ErrChanged
			}
			return items, err
		}})
	}
	return list
}

func firstBatch[K any](rows []Row[K]) (keys []K, bytes int) {
	for _, row := range rows {
		size := row.Bytes + rowOverhead
		if len(keys) > 0 && bytes+size > MaxBytes {
			break
		}
		keys = append(keys, row.Key)
		bytes += size
	}
	return keys, bytes
}

// Map returns a list whose rows pass through convert as they are read.
func Map[T, V any](list List[T], convert func(context.Context, T) (V, error)) List[V] {
	mapped := make(List[V], len(list))
	for i, b := range list {
		mapped[i] = Batch[V]{Bytes: b.Bytes, Read: func(ctx context.Context) ([]V, error) {
			items, err := b.Read(ctx)
			if err != nil {
				return nil, err
			}
			converted := make([]V, len(items))
			for j, item := range items {
				if converted[j], err = convert(ctx, item); err != nil {
					return nil, err
				}
			}
			return converted, nil
		}}
	}
	return mapped
}

// Largest returns the size of the largest batch, or 0 if there is none.
func (l List[T]) Largest() (bytes int) {
	for _, b := range l {
		bytes = max(bytes, b.Bytes)
	}
	return bytes
}

// ReadAll has every row in memory at once. It is not for a list whose size a client chooses.
func (l List[T]) ReadAll(ctx context.Context) ([]T, error) {
	var all []T
	for _, b := range l {
		items, err := b.Read(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return all, nil
}
