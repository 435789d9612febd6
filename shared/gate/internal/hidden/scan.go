package hidden

import (
	"encoding/json/jsontext"
	"unsafe"

	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/text"
)

const (
	maxDepth = 1000
	// invalid is the offset after a malformed value.
	invalid = -1
)

// scanner removes members from JSON text in place, in one pass. jsontext.Decoder takes several times as long, since it
// validates every string. This checks only the structure, which is all that decides what a key belongs to.
type scanner struct {
	filter *Filter
	data   []byte
	states map[*validate.Shape]*state
	// data[:outputLength] is the output so far, and data[copyOffset:] has not been copied to it.
	outputLength, copyOffset int
}

// state caches what the filter said about the values of one shape.
type state struct {
	shape   *validate.Shape
	item    *state
	members map[string]*member // by quoted key
	start   member             // precedes an object's first member
}

type member struct {
	quotedKey string
	isHidden  bool
	value     *state  // nil if nothing in the value is hidden
	next      *member // the one that followed it last time. The records of a list repeat their keys in order.
}

// filterJSON takes one JSON value, or several as in NDJSON.
func filterJSON(filter *Filter, data []byte) (filtered []byte, ok bool) {
	s := scanner{filter: filter, data: data, states: map[*validate.Shape]*state{}}
	for offset := skipSpace(data, 0); offset < len(data); offset = skipSpace(data, offset) {
		if data[offset] != '{' && data[offset] != '[' {
			return nil, false
		}
		offset = s.scanValue(offset, s.getState(filter.shape), 0)
		if offset == invalid {
			return nil, false
		}
	}
	s.remove(len(data), len(data))
	return data[:s.outputLength], true
}

func (s *scanner) getState(shape *validate.Shape) *state {
	if shape != nil && s.states[shape] == nil {
		s.states[shape] = &state{shape: shape, members: map[string]*member{}}
	}
	return s.states[shape]
}

// remove leaves data[start:end] out of the output.
func (s *scanner) remove(start, end int) {
	if s.outputLength != s.copyOffset {
		copy(s.data[s.outputLength:], s.data[s.copyOffset:start])
	}
	s.outputLength, s.copyOffset = s.outputLength+start-s.copyOffset, end
}

// Each scan and skip function takes the offset of a token, and returns the offset after it or invalid.

func (s *scanner) scanValue(offset int, current *state, depth int) int {
	if offset >= len(s.data) {
		return invalid
	}
	switch first := s.data[offset]; {
	case first == '"':
		return skipString(s.data, offset)
	case first != '{' && first != '[':
		return skipLiteral(s.data, offset)
	case current == nil:
		return skipContainer(s.data, offset)
	case depth == maxDepth:
		return invalid
	case first == '{':
		return s.scanObject(offset, current, depth+1)
	default:
		return s.scanArray(offset, current, depth+1)
	}
}

func (s *scanner) scanArray(offset int, current *state, depth int) int {
	if current.item == nil {
		current.item = s.getState(resolveItem(current.shape))
	}
	offset = skipSpace(s.data, offset+1)
	for more := !hasByte(s.data, offset, ']'); more; {
		offset = s.scanValue(offset, current.item, depth)
		if offset == invalid {
			return invalid
		}
		offset, more = skipComma(s.data, offset)
	}
	return skipByte(s.data, offset, ']')
}

func (s *scanner) scanObject(offset int, current *state, depth int) int {
	data, previous, previousEnd, hasOutput := s.data, &current.start, offset+1, false
	offset = skipSpace(data, offset+1)
	for more := !hasByte(data, offset, '}'); more; {
		m := previous.next
		if m == nil || len(data)-offset < len(m.quotedKey) || string(data[offset:offset+len(m.quotedKey)]) != m.quotedKey {
			m = s.lookupMember(offset, current)
			if m == nil {
				return invalid
			}
			previous.next = m
		}
		if !m.isHidden && !hasOutput && previous != &current.start {
			s.remove(previousEnd, offset) // the comma after the hidden members that came first
		}
		offset = skipByte(data, skipSpace(data, offset+len(m.quotedKey)), ':')
		if offset == invalid {
			return invalid
		}
		offset = s.scanValue(skipSpace(data, offset), m.value, depth)
		if offset == invalid {
			return invalid
		}
		if m.isHidden {
			s.remove(previousEnd, offset)
		}
		previous, previousEnd, hasOutput = m, offset, hasOutput || !m.isHidden
		offset, more = skipComma(data, offset)
	}
	return skipByte(data, offset, '}')
}

// lookupMember returns the member whose key is at offset, or nil if there is no key.
func (s *scanner) lookupMember(offset int, current *state) *member {
	if !hasByte(s.data, offset, '"') {
		return nil
	}
	end := skipString(s.data, offset)
	if end == invalid {
		return nil
	}
	quoted := s.data[offset:end]
	if known := current.members[string(quoted)]; known != nil {
		return known
	}
	key, _ := jsontext.AppendUnquote(nil, quoted) // it replaces half a surrogate pair, and reports that
	shape, isHidden := s.filter.resolveMember(current.shape, string(key))
	m := &member{quotedKey: string(quoted), isHidden: isHidden, value: s.getState(shape)}
	current.members[m.quotedKey] = m
	return m
}

func skipString(data []byte, offset int) int {
	return text.SkipJSONString(unsafe.String(unsafe.SliceData(data), len(data)), offset)
}

func skipContainer(data []byte, offset int) int {
	for depth := 0; offset != invalid && offset < len(data); {
		switch data[offset] {
		case '"':
			offset = skipString(data, offset)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return offset + 1
			}
		}
		offset++
	}
	return invalid
}

// skipLiteral passes a number, true, false or null.
func skipLiteral(data []byte, offset int) int {
	end := offset
	for end < len(data) && (data[end]-'0' <= 9 || data[end]|0x20-'a' <= 'z'-'a' || data[end] == '.' || data[end] == '-' || data[end] == '+') {
		end++
	}
	if end == offset {
		return invalid
	}
	return end
}

// skipComma passes the space after a value, and reports whether a comma and so another value follow.
func skipComma(data []byte, offset int) (next int, more bool) {
	offset = skipSpace(data, offset)
	if !hasByte(data, offset, ',') {
		return offset, false
	}
	return skipSpace(data, offset+1), true
}

func skipSpace(data []byte, offset int) int {
	for offset < len(data) && data[offset] <= ' ' {
		offset++
	}
	return offset
}

func skipByte(data []byte, offset int, expected byte) int {
	if !hasByte(data, offset, expected) {
		return invalid
	}
	return offset + 1
}

func hasByte(data []byte, offset int, expected byte) bool {
	return offset < len(data) && data[offset] == expected
}
