package exchange

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"io"
	"strconv"
	"sync/atomic"

	"github.com/parley/parley/agent/provider"
)

// Payload is what a request carries.
type Payload struct {
	// JSON is encoded, with each of Images in the place of its stand-in.
	JSON any
	// Extra is provider.Request.ExtraBody.
	Extra  json.RawMessage
	Images *Images
	// Sent is provider.Request.Sent.
	Sent func()
}

// Images keeps the images of one request out of its JSON, so that each is streamed and never copied whole.
type Images struct {
	// marker is random, so no text of a prompt can imitate it.
	marker string
	list   []provider.Image
}

// StandIn returns the text to put into a JSON string where the image's base64 belongs.
func (s *Images) StandIn(image provider.Image) string {
	if s.marker == "" {
		s.marker = rand.Text()
	}
	s.list = append(s.list, image)
	return s.marker + strconv.Itoa(len(s.list)-1) + s.marker
}

// DataURL is StandIn, as the URL in which OpenAI's protocols carry an image.
func (s *Images) DataURL(image provider.Image) string {
	return "data:" + image.MimeType + ";base64," + s.StandIn(image)
}

// body is an encoded Payload. It can be read any number of times, until it is dropped.
type body struct {
	size   int64
	pieces atomic.Pointer[[]func() io.Reader]
}

func encode(p Payload) (*body, error) {
	encoded, err := marshal(p.JSON)
	if err == nil && len(p.Extra) > 0 {
		encoded, err = withExtra(encoded, p.Extra)
	}
	if err != nil {
		return nil, err
	}
	// Texts and the numbers of images take turns.
	texts := [][]byte{encoded}
	if p.Images != nil && p.Images.marker != "" {
		texts = bytes.Split(encoded, []byte(p.Images.marker))
	}
	b := &body{}
	pieces := make([]func() io.Reader, len(texts))
	for i, text := range texts {
		if i%2 == 0 {
			b.size += int64(len(text))
			pieces[i] = func() io.Reader { return bytes.NewReader(text) }
			continue
		}
		number, err := strconv.Atoi(string(text))
		if err != nil {
			return nil, err
		}
		image := p.Images.list[number]
		b.size += int64(base64.StdEncoding.EncodedLen(image.Len()))
		pieces[i] = func() io.Reader { return newBase64Reader(image.Reader()) }
	}
	b.pieces.Store(&pieces)
	return b, nil
}

// open is the request's GetBody. The reader lets go of each piece that it has read.
func (b *body) open() (io.ReadCloser, error) {
	pieces := b.pieces.Load()
	if pieces == nil {
		return nil, io.ErrClosedPipe
	}
	readers := make([]io.Reader, len(*pieces))
	for i, piece := range *pieces {
		readers[i] = piece()
	}
	return io.NopCloser(io.MultiReader(readers...)), nil
}

// drop frees the prompt, which net/http would otherwise keep for as long as the answer streams.
func (b *body) drop() { b.pieces.Store(nil) }

// base64Chunk is how much of an image is encoded at a time.
const base64Chunk = 24 << 10

// base64Reader encodes its source as it is read. The standard encoder is a writer, which would need a goroutine and a pipe.
type base64Reader struct {
	source  io.Reader
	encoder io.WriteCloser
	raw     []byte
	encoded bytes.Buffer
	err     error
}

func newBase64Reader(source io.Reader) *base64Reader {
	r := &base64Reader{source: source}
	r.encoder = base64.NewEncoder(base64.StdEncoding, &r.encoded)
	return r
}

func (r *base64Reader) Read(into []byte) (int, error) {
	for r.encoded.Len() == 0 && r.err == nil {
		if r.raw == nil {
			// Not before now, since a prompt may have many images.
			r.raw = make([]byte, base64Chunk)
		}
		var n int
		n, r.err = r.source.Read(r.raw)
		_, _ = r.encoder.Write(r.raw[:n]) // Writing to a buffer cannot fail.
		if r.err != nil {
			_ = r.encoder.Close()
		}
	}
	if r.encoded.Len() == 0 {
		return 0, r.err
	}
	return r.encoded.Read(into)
}
