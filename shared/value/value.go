// Package value holds the data of a call on its way from a program to the API: JSON, plus bytes.
//
// A Value is a view of one length-prefixed encoding, read in place. It keeps key order and every
// digit of a number, crosses the worker's pipe and sits in the index unchanged, and takes memory in
// proportion to its text, which a tree of interfaces would not.
package value

import "iter"

// Kind is the type of a Value.
type Kind byte

// The kinds. Absent is the zero Value: no value at all, as JavaScript's undefined.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Bytes
	Array
	Object
)

// Tags that are not kinds of their own.
const (
	tagTrue      = byte(Object) + 1 + iota
	tagRounded   // a Number that may have lost digits
	tagUndefined // a Null that the program wrote as undefined
	tagFile      // Bytes that start with two strings: a name and a media type
)

// headerSize is a tag and the payload's length. Null and booleans are a tag alone.
const headerSize = 5

// MaxDepth is the deepest nesting that Decode and ParseJSON accept, so that recursion over a Value is safe.
const MaxDepth = 200

var kindNames = [...]string{"undefined", "null", "boolean", "number", "string", "bytes", "array", "object"}

func (k Kind) String() string { return kindNames[k] }

// Value is immutable. Two are == when they are spelt alike.
type Value struct{ enc string }

// Member is a key of an object and its value.
type Member struct {
	Key   string
	Value Value
}

// Kind gives the value's type.
func (v Value) Kind() Kind {
	if v.enc == "" {
		return Absent
	}
	switch tag := v.enc[0]; tag {
	case tagTrue:
		return Bool
	case tagRounded:
		return Number
	case tagUndefined:
		return Null
	case tagFile:
		return Bytes
	default:
		return Kind(tag)
	}
}

// Bool reports whether the value is true.
func (v Value) Bool() bool { return v.enc != "" && v.enc[0] == tagTrue }

// Rounded reports whether the value is a JavaScript Number beyond 2^53, whose last digits may be wrong.
func (v Value) Rounded() bool { return v.enc != "" && v.enc[0] == tagRounded }

// Undefined reports whether a Null is a member of a query or of headers that the program left undefined. JSON leaves it out.
func (v Value) Undefined() bool { return v.enc != "" && v.enc[0] == tagUndefined }

// File returns the name and media type of Bytes that the program gave as a File or Blob. Either may be "".
func (v Value) File() (name, mediaType string) {
	name, mediaType, _ = v.fileParts()
	return name, mediaType
}

func (v Value) fileParts() (name, mediaType, data string) {
	if v.Kind() != Bytes {
		return "", "", ""
	}
	data = v.enc[headerSize:]
	if v.enc[0] != tagFile {
		return "", "", data
	}
	first, data := cut(data)
	second, data := cut(data)
	return first.Text(), second.Text(), data
}

// Text gives a string's or bytes' contents, or the JSON literal of a number or boolean. It is "" for the rest.
func (v Value) Text() string {
	switch v.Kind() {
	case Bytes:
		_, _, data := v.fileParts()
		return data
	case String, Number:
		return v.enc[headerSize:]
	case Bool:
		if v.Bool() {
			return "true"
		}
		return "false"
	default:
		return ""
	}
}

// Items yields an array's items with their positions, and nothing for other kinds.
func (v Value) Items() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		if v.Kind() != Array {
			return
		}
		for i, rest := 0, v.enc[headerSize:]; rest != ""; i++ {
			var item Value
			if item, rest = cut(rest); !yield(i, item) {
				return
			}
		}
	}
}

// Members yields an object's members in order, and nothing for other kinds.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() != Object {
			return
		}
		for rest := v.enc[headerSize:]; rest != ""; {
			var key, member Value
			key, rest = cut(rest)
			if member, rest = cut(rest); !yield(key.enc[headerSize:], member) {
				return
			}
		}
	}
}

// Get gives an object's member, or Absent. It takes time in proportion to the number of members.
func (v Value) Get(key string) Value {
	for name, member := range v.Members() {
		if name == key {
			return member
		}
	}
	return Value{}
}

// Len counts an array's items or an object's members.
func (v Value) Len() int {
	n := 0
	for range v.Items() {
		n++
	}
	for range v.Members() {
		n++
	}
	return n
}

// Encoded gives the form that Decode reads.
func (v Value) Encoded() string { return v.enc }

// cut splits the first value off a sound encoding.
func cut(enc string) (Value, string) {
	size := 1
	if hasPayload(enc[0]) {
		size = headerSize + payloadSize(enc)
	}
	return Value{enc[:size]}, enc[size:]
}

func hasPayload(tag byte) bool {
	return tag != byte(Null) && tag != byte(Bool) && tag != tagTrue && tag != tagUndefined
}

func payloadSize(enc string) int {
	return int(enc[1]) | int(enc[2])<<8 | int(enc[3])<<16 | int(enc[4])<<24
}
