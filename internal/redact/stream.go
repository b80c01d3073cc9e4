package redact

// Stream masks one text that arrives in pieces. What its methods return is valid until the next call.
type Stream struct {
	redactor  *Redactor
	held, out []byte
	// before holds the last two bytes passed, the later one last.
	before [2]byte
	// covered counts the coming bytes that belong to a secret. Behind them, run goes on covering a shape's alphabet.
	covered int
	run     *[256]bool
	masking bool
}

// Stream begins a text.
func (r *Redactor) Stream() Stream { return Stream{redactor: r} }

// Next takes a piece, and returns as much of the text as is safe to pass on.
func (s *Stream) Next(piece []byte) []byte {
	if len(s.held) > 0 {
		s.held = append(s.held, piece...)
		piece = s.held
	}
	return s.scan(piece, false)
}

// Flush ends the text, and returns what was held back.
func (s *Stream) Flush() []byte {
	rest := s.scan(s.held, true)
	*s = Stream{redactor: s.redactor, held: s.held, out: s.out}
	return rest
}

// scan looks for secrets inside masked text too, so that two that overlap are both covered to their ends.
func (s *Stream) scan(text []byte, final bool) []byte {
	s.out = s.out[:0]
	for i, b := range text {
		if patterns := s.redactor.byFirstByte[b]; patterns != nil {
			if !final && s.undecided(patterns, text[i:]) {
				s.held = append(s.held[:0], text[i:]...)
				return s.out
			}
			s.cover(patterns, text[i:])
		}
		switch {
		case s.covered > 0:
			s.covered--
			if !s.masking {
				s.out = append(s.out, Mask...)
				s.masking = true
			}
		case s.run == nil || !s.run[b]:
			s.out = append(s.out, b)
			s.run, s.masking = nil, false
		}
		s.before = [2]byte{s.before[1], b}
	}
	s.held = s.held[:0]
	return s.out
}

func (s *Stream) undecided(patterns []*pattern, rest []byte) bool {
	for _, p := range patterns {
		if s.begins(p, rest) && p.needsMore(rest) {
			return true
		}
	}
	return false
}

func (s *Stream) cover(patterns []*pattern, rest []byte) {
	for _, p := range patterns {
		if len(rest) < p.length() || !s.begins(p, rest) {
			continue
		}
		if p.alphabet != nil && isPlaceholder(p.body(rest)) {
			continue
		}
		if p.keepsPrefix && !s.masking {
			s.out = append(s.out, p.prefix...)
		}
		s.covered = max(s.covered, p.length())
		if p.alphabet != nil && s.run == nil {
			s.run = p.alphabet
		}
	}
}

// begins lets a shape start only a word, so that "task-" is no "sk-". An escape such as \n ends a word too.
func (s *Stream) begins(p *pattern, rest []byte) bool {
	insideWord := wordBytes[s.before[1]] && s.before[0] != '\\'
	return (p.alphabet == nil || !insideWord) && p.fits(rest)
}
