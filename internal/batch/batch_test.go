package batch

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/parley/parley/internal/testing/expect"
)

func readKeys(_ context.Context, keys []int) ([]int, error) { return keys, nil }

func TestBatchesAreBoundedAndKeepTheOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var rows []Row[int]
	var doubled []int
	for key := range 500 {
		rows = append(rows, Row[int]{Key: key, Bytes: random.IntN(1 << random.IntN(23))})
		doubled = append(doubled, 2*key)
	}
	list := Split(rows, readKeys)
	for _, b := range list {
		keys, err := b.Read(t.Context())
		expect.NoError(t, err)
		bytes := 0
		for _, key := range keys {
			bytes += rows[key].Bytes + rowOverhead
		}
		expect.Equal(t, "the stated size", b.Bytes, bytes)
		expect.Equal(t, "whether it is small, or one row", bytes <= MaxBytes || len(keys) == 1, true, bytes)
		expect.Equal(t, "whether Largest covers it", list.Largest() >= bytes, true)
	}
	all, err := Map(list, func(_ context.Context, key int) (int, error) { return 2 * key, nil }).ReadAll(t.Context())
	expect.NoError(t, err)
	expect.Equal(t, "the rows", all, doubled)
}

func TestALostRowFailsItsBatch(t *testing.T) {
	list := Split([]Row[int]{{Key: 1}, {Key: 2}}, func(_ context.Context, keys []int) ([]int, error) { return keys[1:], nil })
	_, err := list.ReadAll(t.Context())
	expect.Equal(t, "whether the change is reported", errors.Is(err, ErrChanged), true, err)
}
