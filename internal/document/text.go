package document

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// textControls are usual in text: white space, the end mark of DOS, and the escape that starts a colour.
const textControls = "\t\n\v\f\r\x1a\x1b"

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// isPlainText is for text that starts like another kind of file, as "BMI,age" does, or that has some control characters.
func isPlainText(data []byte) bool {
	controls := 0
	for _, b := range data {
		if b < ' ' && strings.IndexByte(textControls, b) < 0 {
			controls++
		}
	}
	hasNUL := bytes.IndexByte(data, 0) >= 0
	if isUTF8(data) {
		return !hasNUL || controls <= len(data)/10
	}
	// Any bytes are valid in a legacy encoding, and a tenth of random ones are controls.
	return !hasNUL && controls <= len(data)/50
}

// isUTF8 allows a character that is cut at either end, as head and tail leave it, if a whole one beyond ASCII lies between.
func isUTF8(data []byte) bool {
	if utf8.Valid(data) {
		return true
	}
	for i := 1; i < utf8.UTFMax && len(data) > 0 && !utf8.RuneStart(data[0]); i++ {
		data = data[1:]
	}
	for i := 1; i < utf8.UTFMax && i <= len(data); i++ {
		if last := len(data) - i; !utf8.FullRune(data[last:]) {
			data = data[:last]
			break
		}
	}
	return utf8.Valid(data) && utf8.RuneCount(data) < len(data)
}

func readText(data []byte, out *output) error {
	text, err := decodeText(data, out)
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		return errEmpty
	}
	out.verbatim(lineEnds.Replace(text))
	return nil
}

// decodeText guesses nothing: a byte order mark decides, and without one all that is not UTF-8 is what Excel saves in the West.
func decodeText(data []byte, out *output) (string, error) {
	unmarked := unicode.UTF8
	if !isUTF8(data) {
		unmarked = charmap.Windows1252
		out.remark = "it is not in UTF-8, so if its letters look wrong, ask for a copy that is"
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), data)
	return string(text), err
}
