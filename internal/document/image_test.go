package document

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"slices"
	"testing"

	"golang.org/x/image/tiff"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/samples"
)

func imagesOf(t *testing.T, data []byte) (pictures []image.Image) {
	t.Helper()
	reading, content := parse("image", data)
	expect.Equal(t, "the note", reading.Note, "")
	for i, encoded := range content[1:] {
		picture, format, err := image.Decode(bytes.NewReader(encoded))
		expect.NoError(t, err)
		expect.Equal(t, "the label", reading.Images[i].MimeType, "image/"+format)
		expect.Equal(t, "it is within the limit", len(encoded) <= maxImageBytes, true)
		pictures = append(pictures, picture)
	}
	return pictures
}

func redCorner(picture image.Image) (corner string) {
	right, bottom := picture.Bounds().Dx()-3, picture.Bounds().Dy()-3
	for name, at := range map[string]image.Point{"top left": {2, 2}, "top right": {right, 2}, "bottom left": {2, bottom}, "bottom right": {right, bottom}} {
		if _, green, _, _ := picture.At(at.X, at.Y).RGBA(); green < 0x8000 {
			corner += name
		}
	}
	return corner
}

func TestAPhotoIsTurnedUpright(t *testing.T) {
	// EXIF names the sides at which the first row and the first column belong.
	for i, corner := range []string{"top left", "top right", "bottom right", "bottom left", "top left", "top right", "bottom right", "bottom left"} {
		orientation := byte(i + 1)
		want := image.Pt(60, 40)
		if orientation >= 5 {
			want = image.Pt(40, 60)
		}
		picture := imagesOf(t, samples.JPEG(60, 40, orientation))[0]
		expect.Equal(t, fmt.Sprint("orientation ", orientation), []any{picture.Bounds().Size(), redCorner(picture)}, []any{want, corner})
	}
}

func TestALargePhotoIsScaledAndASmallOneIsLeftAlone(t *testing.T) {
	t.Parallel()
	picture := imagesOf(t, samples.JPEG(2100, 840, 6))[0]
	expect.Equal(t, "size and corner", []any{picture.Bounds().Size(), redCorner(picture)}, []any{image.Pt(800, 2000), "top right"})
	small := samples.PNG(30, 20)
	_, content := parse("image", small)
	expect.Equal(t, "a small one", content[1], small)
}

func TestFaultsThatViewersOverlookAreOverlooked(t *testing.T) {
	const headerBytes = 33
	png, photo := samples.PNG(30, 20), samples.JPEG(30, 20, 1)
	wrongChecksum := slices.Concat(png[:headerBytes], []byte("\x00\x00\x00\x01iCCPx\x00\x00\x00\x00"), png[headerBytes:])
	expect.Equal(t, "a PNG with a wrong checksum", redCorner(imagesOf(t, wrongChecksum)[0]), "top left")
	expect.Equal(t, "a JPEG without its end", redCorner(imagesOf(t, photo[:len(photo)-2])[0]), "top left")
}

func TestAHeavyImageIsMadeLight(t *testing.T) {
	t.Parallel()
	expect.Equal(t, "images", len(imagesOf(t, samples.Noise(maxImageBytes+1))), 1)
}

func TestATallScreenshotKeepsItsWidth(t *testing.T) {
	t.Parallel()
	parts := imagesOf(t, samples.PNG(120, 9000))
	height := partOverlap
	for _, part := range parts {
		expect.Equal(t, "its width, and whether it fits", []any{part.Bounds().Dx(), part.Bounds().Dy() <= partSide}, []any{120, true})
		height += part.Bounds().Dy() - partOverlap
	}
	expect.Equal(t, "the height of all, and the order", []any{height, redCorner(parts[len(parts)-1])}, []any{9000, ""})
}

func TestTheSenderIsToldOfATIFFsLaterPages(t *testing.T) {
	var file bytes.Buffer
	expect.NoError(t, tiff.Encode(&file, samples.Picture(8, 8), nil))
	// withSecond links a directory whose only field is NewSubfileType.
	withSecond := func(kind byte) []byte {
		data := slices.Clone(file.Bytes())
		first := binary.LittleEndian.Uint32(data[4:])
		fields := uint32(binary.LittleEndian.Uint16(data[first:]))
		binary.LittleEndian.PutUint32(data[first+2+12*fields:], uint32(len(data)))
		return append(data, 1, 0, 254, 0, 4, 0, 1, 0, 0, 0, kind, 0, 0, 0, 0, 0, 0, 0)
	}
	reading, _ := parse("fax.tif", withSecond(2))
	expect.Contains(t, reading.Note, "Only its first page was read")
	expect.Equal(t, "images of one page", len(imagesOf(t, file.Bytes())), 1)
	expect.Equal(t, "images of one page with a preview", len(imagesOf(t, withSecond(1))), 1)
}

func TestAFaxIsNotInverted(t *testing.T) {
	const width, height, compression, photometric, stripOffset, stripBytes = 256, 257, 259, 262, 273, 279
	// In group 4, these are 8 rows of zeros and the end mark.
	const strip = "\xff\x00\x10\x01"
	for zeroIsBlack, want := range []uint32{0xffff, 0} {
		for signature, order := range map[string]binary.AppendByteOrder{"II*\x00": binary.LittleEndian, "MM\x00*": binary.BigEndian} {
			fields := [][2]uint16{{width, 8}, {height, 8}, {compression, 4}, {photometric, uint16(zeroIsBlack)}, {stripOffset, 8}, {stripBytes, 4}}
			file := append(order.AppendUint32([]byte(signature), 12), strip...)
			file = order.AppendUint16(file, uint16(len(fields)))
			for _, field := range fields {
				file = order.AppendUint32(order.AppendUint16(order.AppendUint16(file, field[0]), 3), 1)
				file = append(order.AppendUint16(file, field[1]), 0, 0)
			}
			brightness, _, _, _ := imagesOf(t, order.AppendUint32(file, 0))[0].At(4, 4).RGBA()
			expect.Equal(t, fmt.Sprint(order, " with photometric ", zeroIsBlack), brightness, want)
		}
	}
}
