package document

import (
	"cmp"
	"strings"
	"unicode"
)

const (
	unknownSymbol = "(a symbol)"
	// A symbol font has codes up to lastCode. Office programs also store them moved up by privateCodes.
	lastCode     = 0xFF
	privateCodes = 0xF000
)

// symbolFont has the characters of the font Symbol, in rows by their first code. The pieces of tall brackets are left out.
var symbolFont = map[rune]string{
	0x20: " !∀#∃%&∋()*+,−./0123456789:;<=>?",
	0x40: "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
	0x60: "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}~",
	0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵",
	0xC0: "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
	0xE0: "◊⟨®©™∑",
	0xF1: "⟩∫",
}

// symbolFonts have the common characters, each as the best known one that looks like it.
var symbolFonts = map[string]map[rune]string{
	"symbol": symbolFont,
	"wingdings": {
		0x20: " ✎✂", 0x28: "☎✆✉", 0x43: "👍👎☜☞", 0x4A: "☺😐☹", 0x6C: "●❍■☐☐☐☐", 0x75: "◆❖", 0x78: "☒",
		0x80: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", 0x9E: "·•", 0xA1: "○", 0xA7: "▪☐", 0xAB: "★", 0xD8: "➢",
		0xDF: "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳", 0xFB: "✗✓☒☑",
	},
	"wingdings 2": {0x20: " ", 0x4F: "✗✓☒☑☒☒", 0xA3: "☐"},
	"wingdings 3": {0x20: " "},
	"webdings":    {0x20: " "},
}

func isPrivateCode(r rune) bool { return r >= privateCodes && r <= privateCodes+lastCode }

func symbol(font string, code rune) string {
	found := ""
	for first, row := range symbolFonts[strings.ToLower(font)] {
		if characters := []rune(row); code >= first && int(code-first) < len(characters) {
			found = string(characters[code-first])
		}
	}
	return cmp.Or(found, unknownSymbol)
}

// withSymbols replaces the characters that stand for others: ASCII if font is one of symbols, and the private codes of privateFont.
func withSymbols(text, font, privateFont string) string {
	isSymbolFont := symbolFonts[strings.ToLower(font)] != nil
	if !isSymbolFont && !strings.ContainsFunc(text, isPrivateCode) {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		switch {
		case isPrivateCode(r):
			shown.WriteString(symbol(privateFont, r-privateCodes))
		case isSymbolFont && r > ' ' && r < unicode.MaxASCII:
			shown.WriteString(symbol(font, r))
		default:
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
