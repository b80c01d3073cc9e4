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
	if utf8.Valid(data) {
		return !hasNUL || controls <= len(data)/10
	}
	// Any bytes are valid in a legacy encoding, and a tenth of random ones are controls.
	return !hasNUL && controls <= len(data)/50
}

// PlainText decodes a file as a Reader would, but in this process. It reports false for one that needs parsing, or may.
func PlainText(name string, data []byte) (string, bool) {
	sniffed, extension := sniff(name, data)
	if !strings.HasPrefix(sniffed, "text/") || hasPDFHeader(data) || isHTML("", extension, sniffed) {
		return "", false
	}
	text, err := decodeText(data, &output{})
	return strings.ReplaceAll(lineEnds.Replace(text), "\x00", ""), err == nil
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
	if !utf8.Valid(data) {
		unmarked = charmap.Windows1252
	}
	out.remark = encodingRemark(data)
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), data)
	return strings.ToValidUTF8(string(text), badBytes), err
}

// badBytes stands for what is not valid in a text's encoding.
const badBytes = string(utf8.RuneError)

// encodingRemark is empty if the encoding is beyond doubt: valid UTF-8, or UTF-16 with a byte order mark.
func encodingRemark(data []byte) string {
	if utf8.Valid(data) || bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return ""
	}
	return "it is not in UTF-8, so if its letters look wrong, ask for a copy that is"
}
