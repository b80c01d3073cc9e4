package exchange

import (
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/testing/expect"
)

func readBody(t *testing.T, b *body) ([]byte, error) {
	reader, err := b.open()
	expect.NoError(t, err)
	return io.ReadAll(reader)
}

func TestImagesAreStreamedIntoTheirPlaces(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	var images Images
	var want [][]byte
	var standIns []string
	for _, size := range []int{0, 1, 2, 3, base64Chunk - 1, base64Chunk, base64Chunk + 1, 3*base64Chunk + 2} {
		data := make([]byte, size)
		_, _ = random.Read(data)
		want = append(want, data)
		standIns = append(standIns, images.StandIn(provider.Image{Data: data}))
	}
	b, err := encode(Payload{JSON: standIns, Images: &images})
	expect.NoError(t, err)
	// A request may be sent more than once.
	for range 2 {
		sent, err := readBody(t, b)
		expect.NoError(t, err)
		expect.Equal(t, "the stated length", b.size, int64(len(sent)))
		var got [][]byte
		expect.NoError(t, json.Unmarshal(sent, &got))
		expect.Equal(t, "the images", got, want)
	}
}

func TestAnImageThatCannotBeReadFailsTheBody(t *testing.T) {
	gone := errors.New("the file is gone")
	var images Images
	standIn := images.StandIn(provider.StoredImage("image/png", 10, func() io.Reader { return iotest.ErrReader(gone) }))
	b, err := encode(Payload{JSON: standIn, Images: &images})
	expect.NoError(t, err)
	_, err = readBody(t, b)
	expect.Equal(t, "the error", err, gone)
}
