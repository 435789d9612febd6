package lazyjson

import (
	"math/bits"
	"strings"
)

// node is a key or a value, in document order. An object's node is followed by its keys and values in turn.
type node struct {
	// start is the offset of its first byte, with the flag special.
	start uint32
	// end is the offset after a string, number or literal. For an array or object it is the index
	// of the node after its contents.
	end uint32
}

const (
	// special marks a string with an escape or a character beyond ASCII, and an object that has such
	// a key or too many keys to search one by one.
	special = 1 << 31
	// container marks an array or object, in node.end, so that skipping one need not look at the text.
	container = 1 << 31
	// maxSearched is the most keys that an object may have and be lazy.
	maxSearched = 128
	invalid     = -1
)

// scanner checks a JSON text and notes where its parts are. A general parser takes longer to skip a
// page than a program takes to filter it, and would have to run again for each object that is read.
type scanner struct {
	text  string
	nodes []node
}

// scan gives the nodes of text, appended to scratch, or false if it is not JSON.
func scan(text string, scratch []node) ([]node, bool) {
	if len(text) >= special {
		return scratch, false
	}
	s := scanner{text, scratch}
	end := s.value(0)
	return s.nodes, end != invalid && skipSpace(text, end) == len(text)
}

// Each of the following takes the offset of a thing and gives the offset after it, or invalid.

func (s *scanner) value(offset int) int {
	text := s.text
	if offset = skipSpace(text, offset); offset == len(text) {
		return invalid
	}
	var end int
	switch text[offset] {
	case '"':
		return s.quoted(offset)
	case '{':
		return s.object(offset)
	case '[':
		return s.array(offset)
	case 't':
		end = skipWord(text, offset, "true")
	case 'f':
		end = skipWord(text, offset, "false")
	case 'n':
		end = skipWord(text, offset, "null")
	default:
		end = skipNumber(text, offset)
	}
	s.nodes = append(s.nodes, node{uint32(offset), uint32(end)})
	return end
}

func (s *scanner) object(offset int) int {
	text, self := s.text, len(s.nodes)
	s.nodes = append(s.nodes, node{start: uint32(offset)})
	offset = skipSpace(text, offset+1)
	var flags uint32
	for count := 0; count > 0 || !has(text, offset, '}'); count++ {
		if !has(text, offset, '"') {
			return invalid
		}
		if offset = s.quoted(offset); offset == invalid {
			return invalid
		}
		flags |= s.nodes[len(s.nodes)-1].start
		if count == maxSearched {
			flags = special
		}
		if offset = skipSpace(text, offset); !has(text, offset, ':') {
			return invalid
		}
		if offset = s.value(offset + 1); offset == invalid {
			return invalid
		}
		if offset = skipSpace(text, offset); !has(text, offset, ',') {
			break
		}
		offset = skipSpace(text, offset+1)
	}
	s.nodes[self].start |= flags & special
	return s.close(self, offset, '}')
}

func (s *scanner) array(offset int) int {
	text, self := s.text, len(s.nodes)
	s.nodes = append(s.nodes, node{start: uint32(offset)})
	offset = skipSpace(text, offset+1)
	for more := !has(text, offset, ']'); more; {
		if offset = s.value(offset); offset == invalid {
			return invalid
		}
		offset = skipSpace(text, offset)
		if more = has(text, offset, ','); more {
			offset++
		}
	}
	return s.close(self, offset, ']')
}

func (s *scanner) close(self, offset int, bracket byte) int {
	if !has(s.text, offset, bracket) {
		return invalid
	}
	s.nodes[self].end = uint32(len(s.nodes)) | container
	return offset + 1
}

func (s *scanner) quoted(offset int) int {
	text, start := s.text, uint32(offset)
	for offset++; offset != invalid; {
		for len(text)-offset >= 8 {
			if found := notPlain(text[offset : offset+8]); found != 0 {
				offset += bits.TrailingZeros64(found) / 8
				break
			}
			offset += 8
		}
		if offset == len(text) {
			break
		}
		switch c := text[offset]; {
		case c == '"':
			s.nodes = append(s.nodes, node{start, uint32(offset + 1)})
			return offset + 1
		case c == '\\':
			start, offset = start|special, skipEscape(text, offset)
		case c >= 0x80:
			for start |= special; offset < len(text) && text[offset] >= 0x80; {
				offset++
			}
		case c < ' ':
			return invalid
		default:
			offset++
		}
	}
	return invalid
}

// notPlain looks at eight bytes at once. The lowest bit set in its answer is in the first byte that
// is a quote, a backslash, a control character or not ASCII.
func notPlain(b string) uint64 {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
	return (word | (word - ones*' ') | (word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones)) & tops
}

func skipEscape(text string, offset int) int {
	switch rest := text[offset+1:]; {
	case rest != "" && strings.IndexByte(escapes, rest[0]) >= 0:
		return offset + 2
	case len(rest) >= 5 && rest[0] == 'u' && strings.TrimLeft(rest[1:5], "0123456789abcdefABCDEF") == "":
		return offset + 6
	default:
		return invalid
	}
}

func skipNumber(text string, offset int) int {
	if has(text, offset, '-') {
		offset++
	}
	if has(text, offset, '0') {
		offset++
	} else {
		offset = skipDigits(text, offset)
	}
	if has(text, offset, '.') {
		offset = skipDigits(text, offset+1)
	}
	if has(text, offset, 'e') || has(text, offset, 'E') {
		if offset++; has(text, offset, '+') || has(text, offset, '-') {
			offset++
		}
		offset = skipDigits(text, offset)
	}
	return offset
}

func skipDigits(text string, offset int) int {
	end := offset
	for end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	if end == offset {
		return invalid
	}
	return end
}

func skipWord(text string, offset int, word string) int {
	if !strings.HasPrefix(text[offset:], word) {
		return invalid
	}
	return offset + len(word)
}

func skipSpace(text string, offset int) int {
	for offset < len(text) && text[offset] <= ' ' && (text[offset] == ' ' || text[offset] == '\n' || text[offset] == '\t' || text[offset] == '\r') {
		offset++
	}
	return offset
}

// has reports whether text has c at an offset, which may be invalid or the end.
func has(text string, offset int, c byte) bool {
	return uint(offset) < uint(len(text)) && text[offset] == c
}
