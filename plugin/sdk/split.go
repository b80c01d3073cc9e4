package sdk

import (
	"cmp"
	"sort"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Bytes measures text in bytes of UTF-8.
func Bytes(text string) int { return len(text) }

// CodePoints measures text in Unicode code points.
func CodePoints(text string) int { return utf8.RuneCountInString(text) }

// UTF16 measures text in UTF-16 code units.
func UTF16(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// maxBytesPerUnit bounds the source of one part, however little of it a platform counts.
const maxBytesPerUnit = 8

// Splitter cuts text into parts that a platform takes. The same text always gives the same parts.
type Splitter struct {
	Limit int
	// Size measures a part as the platform will; by default in CodePoints. To count after rendering:
	//
	//	func(markdown string) int { return sdk.UTF16(markup.Render(markdown)) }
	Size func(markdown string) int
}

// Split cuts Markdown into parts that each stand alone and are within the limit. It cuts between paragraphs if it can,
// else between lines, words or characters. A code block that is cut is closed, and opened again with its language.
// Only white space at a cut is dropped, so blank text has no parts. Its work is linear in the text if that of Size is.
func (s Splitter) Split(markdown string) []string {
	p := newPacker(s)
	markdown = strings.ToValidUTF8(markdown, "\uFFFD")
	if p.fits(markdown) {
		p.part = markdown
	} else {
		p.addAll(blocksOf(strings.ReplaceAll(markdown, "\r\n", "\n")))
	}
	p.flush()
	return p.parts
}

// SplitLines cuts plain text into parts of one line each, for a platform that has no line breaks. Blank lines are dropped.
func (s Splitter) SplitLines(plain string) []string {
	p := newPacker(s)
	for line := range strings.FieldsFuncSeq(strings.ToValidUTF8(plain, "\uFFFD"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		p.add(block{body: line, plain: true})
		p.flush()
	}
	return p.parts
}

// packer fills one part after another.
type packer struct {
	splitter Splitter
	parts    []string
	part     string
	// lastBlocks and lastBytes are how much fitted last time. The next search starts there.
	lastBlocks, lastBytes int
}

func newPacker(s Splitter) *packer {
	if s.Size == nil {
		s.Size = CodePoints
	}
	return &packer{splitter: s, lastBytes: s.Limit}
}

func (p *packer) maxBytes() int { return p.splitter.Limit * maxBytesPerUnit }

func (p *packer) fits(part string) bool {
	return len(part) <= p.maxBytes() && p.splitter.Size(part) <= p.splitter.Limit
}

func (p *packer) flush() {
	switch trimmed := strings.TrimRightFunc(strings.TrimLeft(p.part, "\n"), unicode.IsSpace); {
	case trimmed == "":
	case p.fits(trimmed):
		p.parts = append(p.parts, trimmed)
	default: // Trimming changed what the markup means, and so the size.
		p.parts = append(p.parts, p.part)
	}
	p.part = ""
}

// addAll takes as many whole blocks at once as fit. To add them one by one would measure the part again for each.
func (p *packer) addAll(blocks []block) {
	for len(blocks) > 0 {
		count := mostThatFit(len(blocks), p.lastBlocks, func(n int) bool {
			part, complete := p.partWith(blocks[:n])
			return complete && p.fits(part)
		})
		p.lastBlocks = count
		p.part, _ = p.partWith(blocks[:count])
		if count == len(blocks) {
			return
		}
		p.add(blocks[count])
		blocks = blocks[count+1:]
	}
}

// partWith returns the present part with the blocks behind it. It gives up on what has too many bytes to fit.
func (p *packer) partWith(blocks []block) (part string, complete bool) {
	joined := []byte(p.part)
	for _, b := range blocks {
		if len(joined) > p.maxBytes() || len(b.body) > p.maxBytes() {
			return "", false
		}
		if len(joined) > 0 && joined[len(joined)-1] != '\n' {
			joined = append(joined, '\n')
		}
		joined = append(joined, b.piece(0, len(b.body))...)
	}
	return string(joined), true
}

// mostThatFit returns the greatest n up to most that fits, or 0. It searches outwards from a guess, so that it measures
// little that is much longer than the answer, and few times if the guess is good.
func mostThatFit(most, guess int, fits func(n int) bool) int {
	fitting, tooMany := 0, most+1
	n := min(max(guess, 1), most)
	for step := 1; fitting < n && n < tooMany; step *= 4 {
		if fits(n) {
			fitting = n
			n = min(n+step, most)
		} else {
			tooMany = n
			n -= step
		}
	}
	return fitting + sort.Search(tooMany-fitting-1, func(i int) bool { return !fits(fitting + i + 1) })
}

// add takes a block that may need cutting.
func (p *packer) add(b block) {
	if b.open != "" && (len(b.open) > p.splitter.Limit || !p.fits(b.open+strings.Repeat("x", p.splitter.Limit/4)+b.close)) {
		b = b.withoutLongFence(p.splitter.Limit)
	}
	at := 0
	for at < len(b.body) || (at == 0 && b.open != "") {
		lead := p.part
		if lead != "" && !strings.HasSuffix(lead, "\n") {
			lead += "\n"
		}
		wrap := func(end int) string { return lead + b.piece(at, end) }
		// A rest that is far longer than the last piece is left to the search, which measures less.
		if rest := len(b.body) - at; rest <= 2*p.lastBytes && p.fits(wrap(len(b.body))) {
			p.part = wrap(len(b.body))
			return
		}
		// A block that has a part to itself is cut less often than one that fills up another's.
		if strings.TrimSpace(lead) != "" && (p.splitter.Size(lead) > p.splitter.Limit/2 || (len(b.body) <= p.maxBytes() && p.fits(b.piece(at, len(b.body))))) {
			p.flush()
			continue
		}
		end := p.cut(b, at, wrap)
		if end == at && lead != "" {
			p.flush()
			continue
		}
		if end == at {
			// Not even one character fits, and there is nothing smaller to send.
			_, size := utf8.DecodeRuneInString(b.body[at:])
			end += size
		}
		p.part = wrap(end)
		if end == len(b.body) && p.fits(p.part) {
			return
		}
		p.flush()
		at = b.resume(end)
		if b.body == "" {
			return
		}
	}
}

// cut returns the best end for the piece that starts at from, or from if nothing fits.
func (p *packer) cut(b block, from int, wrap func(end int) string) int {
	whole := func(end int) int {
		for end > from && end < len(b.body) && !utf8.RuneStart(b.body[end]) {
			end--
		}
		return end
	}
	room := min(len(b.body)-from, p.maxBytes())
	p.lastBytes = mostThatFit(room, p.lastBytes, func(n int) bool { return p.fits(wrap(whole(from + n))) })
	furthest := whole(from + p.lastBytes)
	if furthest == len(b.body) {
		return furthest
	}
	// Rendered size does not always grow with the source, so the chosen cut is measured too.
	for furthest > from {
		end := bestCut(b, from, furthest)
		if p.fits(wrap(end)) {
			return end
		}
		furthest = whole(end - max((end-from)/8, 1))
	}
	return from
}

// bestCut returns the most natural place to cut in the second half of body[from:limit].
func bestCut(b block, from, limit int) int {
	half := from + (limit-from)/2
	last := func(separator string, allowed func(at int) bool) int {
		end := limit
		for {
			i := strings.LastIndex(b.body[half:end], separator)
			if i < 0 {
				return 0
			}
			if at := half + i + len(separator); allowed(at) {
				return at
			}
			end = half + i
		}
	}
	clean := func(at int) bool { return b.safeStart(at) && !b.inSpan(at) }
	if b.open != "" {
		// A cut line gains a line break, so code is cut between lines wherever there is one.
		half = from
		if at := last("\n", func(int) bool { return true }); at > 0 {
			return at
		}
	} else if at := cmp.Or(last("\n\n", clean), last("\n", clean), last(". ", clean), last(" ", clean), last(" ", b.safeStart)); at > 0 {
		return at
	}
	return lastCharacter(b, from, limit)
}

// lastCharacter keeps an emoji sequence or a letter and its accents together, unless that alone is over the limit.
func lastCharacter(b block, from, limit int) int {
	boundary, safe := 0, 0
	rest := b.body[from:min(limit+utf8.UTFMax, len(b.body))]
	state := -1
	at := from
	for rest != "" {
		var cluster string
		cluster, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		at += len(cluster)
		if at > limit {
			break
		}
		boundary = at
		if b.safeStart(at) {
			safe = at
		}
	}
	return cmp.Or(safe, boundary, limit)
}
