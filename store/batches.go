package store

import (
	"context"

	"github.com/parley/parley/internal/batch"
)

// messageBytes is the most that a message takes as JSON, in which one byte of text can become six. Both databases know a
// column's octet_length without reading it.
const messageBytes = `6 * CAST(octet_length(content) AS BIGINT) + octet_length(detail)`

// inKeys matches any item of the JSON array $1.
const inKeys = ` IN (SELECT value FROM json_each($1))`

// sizedKey scans a key and the size of its row.
func sizedKey(row *batch.Row[string]) []any { return []any{&row.Key, &row.Bytes} }

// batchesOf splits rows into batches, each of which query reads. It is given their keys as $1, for inKeys, and must keep their order.
func batchesOf[T any](s *Store, rows []batch.Row[string], columns func(*T) []any, query string) batch.List[T] {
	return batch.Split(rows, func(ctx context.Context, keys []string) ([]T, error) {
		return all(s.read(ctx), columns, query, asJSON{keys})
	})
}

// ReportInBatches makes a list in one Report, and has each of its batches read in another. So no reader is held while a client
// takes a batch.
func ReportInBatches[T any](ctx context.Context, s *Store, asker string, list func(context.Context) (batch.List[T], error)) (batch.List[T], error) {
	batches, err := Report(ctx, s, asker, list)
	for i, b := range batches {
		batches[i].Read = func(ctx context.Context) ([]T, error) { return Report(ctx, s, asker, b.Read) }
	}
	return batches, err
}
