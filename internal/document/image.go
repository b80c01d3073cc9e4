package document

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // Each of these registers its format.
	"image/jpeg"
	"image/png"
	"math"
	"net/http"
	"slices"

	"github.com/bep/imagemeta"
	_ "golang.org/x/image/bmp"
	"golang.org/x/image/draw"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"
)

const (
	// maxSide is what Anthropic takes in a request with more than 20 images. No provider shows a model more.
	maxSide = 2000
	// maxImageBytes stays under Anthropic's 5 MB in base64.
	maxImageBytes = 3 << 20
	// A picture that is over longAspect times as long as it is wide is cut into parts, which overlap by a line or two.
	longAspect  = 2.5
	partSide    = 1500
	partOverlap = 60
	maxParts    = 40
	jpegQuality = 85
)

// imageFormat is empty for what is no image. Text may start with the letters that mark a BMP or a GIF, but every image has a NUL.
func imageFormat(data []byte) string {
	_, format, err := image.DecodeConfig(bytes.NewReader(data))
	hasNUL := bytes.IndexByte(data, 0) >= 0
	if !hasNUL || (err != nil && isPlainText(data)) {
		return ""
	}
	return format
}

func readImage(data []byte, out *output) error {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && int64(size.Width)*int64(size.Height) > maxPixels {
		return refusal(fmt.Sprintf("It is too large: it has %d × %d pixels, and the limit is %d megapixels. Scale it down, and send that.",
			size.Width, size.Height, maxPixels/1_000_000))
	}
	meta := imageMetadata(data, format)
	picture, _, err := image.Decode(bytes.NewReader(data))
	sound := err == nil
	if !sound {
		picture, _, err = image.Decode(bytes.NewReader(repair(data, format)))
	}
	_, unsupportedJPEG := errors.AsType[jpeg.UnsupportedError](err)
	switch {
	case err != nil && meta.frames > 1:
		return errKind("an animated WebP image", "Send a screenshot of it")
	case unsupportedJPEG, err != nil && format == "tiff":
		return errKind("an image in a rare variant of its format", "Export it as an ordinary JPEG or PNG, and send that")
	case err != nil || picture.Bounds().Empty():
		return errDamaged
	case format == "tiff" && hasLaterPages(data):
		out.remark = "it has several pages, and only the first was read"
		out.note("Only its first page was read. Export it as a PDF, and send that.")
	case meta.frames > 1:
		out.remark = "it is animated, and only its first frame was read"
	}
	if format == "tiff" {
		mendFax(picture, data)
	}
	fits := max(size.Width, size.Height) <= maxSide && len(data) <= maxImageBytes
	if sound && fits && meta.orientation <= 1 && meta.frames <= 1 && format != "bmp" && format != "tiff" {
		out.image("", http.DetectContentType(data), data)
		return nil
	}
	parts := split(turnUpright(shrink(picture, scaleOf(picture.Bounds().Size())), meta.orientation))
	for i, part := range parts {
		mimeType, encoded, err := encode(part, format != "jpeg")
		if err != nil {
			return err
		}
		label := ""
		if len(parts) > 1 {
			label = fmt.Sprintf("Part %d of %d of one long image, in order and with a small overlap", i+1, len(parts))
		}
		out.image(label, mimeType, encoded)
	}
	return nil
}

// repair mends the faults that viewers overlook and Go's decoders do not: a JPEG without its last marker,
// and a wrong checksum on a PNG's metadata, which is left out.
func repair(data []byte, format string) []byte {
	if format != "png" {
		return slices.Concat(data, []byte("\xff\xd9"))
	}
	// A chunk is its length, its type, its data and a checksum.
	const signatureBytes, frameBytes = 8, 12
	repaired := slices.Clone(data[:signatureBytes])
	for rest := data[signatureBytes:]; len(rest) >= frameBytes; {
		end := min(int64(binary.BigEndian.Uint32(rest))+frameBytes, int64(len(rest)))
		if slices.Contains([]string{"IHDR", "PLTE", "tRNS", "IDAT", "IEND"}, string(rest[4:8])) {
			repaired = append(repaired, rest[:end]...)
		}
		rest = rest[end:]
	}
	return repaired
}

type metadata struct {
	// orientation is EXIF's, from 1 to 8, or 0.
	orientation, frames int
}

// imageMetadata ignores metadata that is broken, as viewers do.
func imageMetadata(data []byte, format string) (meta metadata) {
	options := imagemeta.Options{
		R: bytes.NewReader(data), Sources: imagemeta.EXIF | imagemeta.CONFIG,
		ImageFormat: map[string]imagemeta.ImageFormat{
			"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "webp": imagemeta.WebP, "tiff": imagemeta.TIFF, "gif": imagemeta.GIF,
		}[format],
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" && tag.Namespace == "IFD0" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			_, _ = fmt.Sscan(fmt.Sprint(tag.Value), &meta.orientation)
			return nil
		},
	}
	result, _ := imagemeta.Decode(options)
	meta.frames = result.ImageConfig.FrameCount
	return meta
}

// scaleOf keeps the width of a long picture, so that its text stays legible.
func scaleOf(size image.Point) float64 {
	long, short := float64(max(size.X, size.Y)), float64(min(size.X, size.Y))
	if long <= longAspect*short {
		return min(1, maxSide/long)
	}
	return min(1, partSide/short, maxParts*(partSide-partOverlap)/long)
}

// shrink puts the picture on white. It scales in bands, since the scaler takes 32 bytes for each pixel of the rows that it is given.
func shrink(picture image.Image, scale float64) *image.RGBA {
	const bandRows = 256
	from := picture.Bounds()
	scaled := func(length int) int { return max(int(math.Round(float64(length)*scale)), 1) }
	small := image.NewRGBA(image.Rect(0, 0, scaled(from.Dx()), scaled(from.Dy())))
	draw.Draw(small, small.Rect, image.NewUniform(color.White), image.Point{}, draw.Src)
	if scale == 1 {
		draw.Draw(small, small.Rect, picture, from.Min, draw.Over)
		return small
	}
	height := small.Rect.Dy()
	sourceRow := func(row int) int { return from.Min.Y + row*from.Dy()/height }
	for top := 0; top < height; top += bandRows {
		bottom := min(top+bandRows, height)
		band := image.Rect(from.Min.X, sourceRow(top), from.Max.X, sourceRow(bottom))
		draw.BiLinear.Scale(small, image.Rect(0, top, small.Rect.Dx(), bottom), picture, band, draw.Over, nil)
	}
	return small
}

// turnUpright undoes an EXIF orientation. From 5 on, the rows of the stored picture are the columns of the upright one.
func turnUpright(stored *image.RGBA, orientation int) *image.RGBA {
	if orientation < 2 || orientation > 8 {
		return stored
	}
	width, height := stored.Rect.Dx(), stored.Rect.Dy()
	transposed := orientation >= 5
	if transposed {
		width, height = height, width
	}
	mirrored := orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7
	flipped := orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8
	upright := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			fromX, fromY := x, y
			if mirrored {
				fromX = width - 1 - x
			}
			if flipped {
				fromY = height - 1 - y
			}
			if transposed {
				fromX, fromY = fromY, fromX
			}
			upright.SetRGBA(x, y, stored.RGBAAt(fromX, fromY))
		}
	}
	return upright
}

// split cuts a picture that is over maxSide into parts of equal length.
func split(picture *image.RGBA) (parts []image.Image) {
	width, height := picture.Rect.Dx(), picture.Rect.Dy()
	length := max(width, height)
	if length <= maxSide {
		return []image.Image{picture}
	}
	const step = partSide - partOverlap
	count := (length - partOverlap + step - 1) / step
	for i := range count {
		start := i * (length - partOverlap) / count
		end := (i+1)*(length-partOverlap)/count + partOverlap
		part := image.Rect(0, start, width, end)
		if width > height {
			part = image.Rect(start, 0, end, height)
		}
		parts = append(parts, picture.SubImage(part))
	}
	return parts
}

// encode keeps a screenshot's text sharp with PNG, unless that is as large as it is for a photo.
func encode(picture image.Image, tryPNG bool) (mimeType string, data []byte, err error) {
	var encoded bytes.Buffer
	if tryPNG {
		encoder := png.Encoder{CompressionLevel: png.BestSpeed}
		if err := encoder.Encode(&encoded, picture); err != nil || encoded.Len() <= maxImageBytes/3 {
			return "image/png", encoded.Bytes(), err
		}
	}
	for quality := jpegQuality; ; quality -= 20 {
		encoded.Reset()
		if err := jpeg.Encode(&encoded, picture, &jpeg.Options{Quality: quality}); err != nil || encoded.Len() <= maxImageBytes {
			return "image/jpeg", encoded.Bytes(), err
		}
	}
}
