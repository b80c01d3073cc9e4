// Package postings builds the segments of an inverted index, and ranks their documents by BM25. It does no I/O.
//
// Guarantees:
//   - The ranking is that of SQLite's bm25 over the same documents, however they are divided into segments. Past the
//     first 10,000 hits, it may leave out those that have only the commonest words.
//   - A hidden document has no effect on the ranking.
//   - A segment holds hashes of terms, and no text.
//
// Segments are stored, so a change to their format needs a migration that empties the index.
package postings

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"math"

	"github.com/parley/parley/internal/words"
)

// pageBytes is a page's average size.
const pageBytes = 3000

// Key is the hash that stands for a term. It is not negative, and the term is on page Key % len(pages).
func Key(term string) int64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(term)) // A hash never fails.
	return int64(hash.Sum64() >> 1)
}

// List is the documents that have one term.
type List struct {
	count int
	// data has a varint for each document: twice its distance from the one before, plus 1 if a varint with the term's frequency follows.
	data []byte
}

// posting is a document, and a term's frequency in it.
type posting struct{ doc, frequency int32 }

// decode overwrites a buffer with the list.
func (l List) decode(buffer []posting) []posting {
	buffer = buffer[:0]
	doc := 0
	for data := l.data; len(data) > 0; {
		step, frequency := int(data[0]), 1
		// Nearly every step is one byte, and a search reads millions.
		if step < 0x80 {
			data = data[1:]
		} else {
			step, data = next(data)
		}
		if step&1 == 1 {
			frequency, data = next(data)
		}
		doc += step >> 1
		buffer = append(buffer, posting{int32(doc), int32(frequency)})
	}
	return buffer
}

// next reads a varint. Damaged data ends there.
func next(data []byte) (value int, rest []byte) {
	number, size := binary.Uvarint(data)
	if size <= 0 || number > math.MaxInt32 {
		return 0, nil
	}
	return int(number), data[size:]
}

// Lookup finds a term's list on its page, which has for each term its key, the list's count and size, and the list.
func Lookup(page []byte, key int64) List {
	const keyBytes = 8
	for len(page) > keyBytes {
		found := int64(binary.LittleEndian.Uint64(page)) == key
		count, rest := next(page[keyBytes:])
		size, rest := next(rest)
		size = min(size, len(rest))
		if found {
			return List{count, bytes.Clone(rest[:size])}
		}
		page = rest[size:]
	}
	return List{}
}

// Lengths has two bytes for each document, which count its terms. A document with none is as good as absent.
type Lengths []byte

// Docs counts the documents.
func (l Lengths) Docs() int { return len(l) / 2 }

func (l Lengths) of(doc int) int {
	if doc < 0 || doc >= l.Docs() {
		return 0
	}
	return int(binary.LittleEndian.Uint16(l[2*doc:]))
}

// Builder makes one segment. Its documents are numbered from 0.
type Builder struct {
	Lengths Lengths
	lists   map[string]*openList
	// closed says that no further term gets a list.
	closed bool
}

type openList struct {
	List
	lastDoc, frequency int
}

// NewBuilder returns a builder that keeps the given terms, or every term if none is given.
func NewBuilder(only ...string) *Builder {
	b := &Builder{lists: map[string]*openList{}, closed: len(only) > 0}
	for _, term := range only {
		b.lists[term] = &openList{}
	}
	return b
}

// Add adds the next document.
func (b *Builder) Add(text string) {
	var met []*openList
	length := 0
	for token := range words.Tokens(text) {
		length++
		list := b.lists[token.Term]
		if list == nil && b.closed {
			continue
		}
		if list == nil {
			list = &openList{}
			b.lists[token.Term] = list
		}
		if list.frequency == 0 {
			met = append(met, list)
		}
		list.frequency++
	}
	for _, list := range met {
		list.endDocument(b.Lengths.Docs())
	}
	b.Lengths = binary.LittleEndian.AppendUint16(b.Lengths, uint16(min(length, math.MaxUint16)))
}

func (l *openList) endDocument(doc int) {
	step := uint64(doc-l.lastDoc) << 1
	if l.frequency == 1 {
		l.data = binary.AppendUvarint(l.data, step)
	} else {
		l.data = binary.AppendUvarint(l.data, step|1)
		l.data = binary.AppendUvarint(l.data, uint64(l.frequency))
	}
	l.count++
	l.lastDoc, l.frequency = doc, 0
}

// Pages returns the lists in their stored form. There is at least one page, and none is nil.
func (b *Builder) Pages() [][]byte {
	const headerBytes = 10
	size := 0
	for _, list := range b.lists {
		size += headerBytes + len(list.data)
	}
	pages := make([][]byte, 1+size/pageBytes)
	for i := range pages {
		pages[i] = []byte{}
	}
	for term, list := range b.lists {
		key := Key(term)
		page := &pages[key%int64(len(pages))]
		*page = binary.LittleEndian.AppendUint64(*page, uint64(key))
		*page = binary.AppendUvarint(*page, uint64(list.count))
		*page = binary.AppendUvarint(*page, uint64(len(list.data)))
		*page = append(*page, list.data...)
	}
	return pages
}

// Segment returns what Rank needs for the terms, without the stored form in between.
func (b *Builder) Segment(terms []string) Segment {
	segment := Segment{Lengths: b.Lengths, Lists: make([]List, len(terms))}
	for i, term := range terms {
		if list := b.lists[term]; list != nil {
			segment.Lists[i] = list.List
		}
	}
	return segment
}
