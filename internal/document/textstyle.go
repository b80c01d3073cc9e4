package document

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/beevik/etree"
)

// textStyle is the formatting that changes what text means.
type textStyle struct {
	raised, lowered, struck, hidden bool
}

// marks are what stands before and after text of this style.
func (s textStyle) marks() (before, after string) {
	switch {
	case s.raised:
		before, after = "^(", ")"
	case s.lowered:
		before, after = "_(", ")"
	}
	if s.struck {
		before, after = "~~"+before, after+"~~"
	}
	if s.hidden {
		before, after = "(hidden: "+before, after+")"
	}
	return before, after
}

// apply leaves the space at either end outside the marks.
func (s textStyle) apply(text string) string {
	core := strings.TrimSpace(text)
	if core == "" || s == (textStyle{}) {
		return text
	}
	start := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	before, after := s.marks()
	return text[:start] + before + core + after + text[start+len(core):]
}

// styledText marks neighbours of one style together, since editors split text anywhere.
type styledText struct {
	marked, pending strings.Builder
	style           textStyle
}

func (t *styledText) add(style textStyle, text string) {
	if text == "" {
		return
	}
	if style != t.style {
		t.marked.WriteString(t.style.apply(t.pending.String()))
		t.pending.Reset()
		t.style = style
	}
	t.pending.WriteString(text)
}

func (t *styledText) String() string { return t.marked.String() + t.style.apply(t.pending.String()) }

// officeStyle is that of a run in Word or Excel. Property finds one of the run's properties by its tag.
func officeStyle(property func(tag string) *etree.Element) textStyle {
	position := attribute(property("vertAlign"), "val")
	// LibreOffice may write a shift instead, in half points. A slight one only evens out a line.
	const slightShift = 3
	shift := measure(attribute(property("position"), "val"))
	return textStyle{
		raised:  position == "superscript" || (position != "subscript" && shift > slightShift),
		lowered: position == "subscript" || shift < -slightShift,
		struck:  isOn(property("strike")) || isOn(property("dstrike")),
		hidden:  isOn(property("vanish")),
	}
}

// isOn reads a switch of Microsoft Office, which is on if it is there without a value. The element may be nil.
func isOn(e *etree.Element) bool {
	return e != nil && !slices.Contains([]string{"0", "false", "off"}, attribute(e, "val"))
}

// measure is a number or a percentage, and 0 for anything else.
func measure(text string) float64 {
	number, _ := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	return number
}
