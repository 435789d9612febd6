package value

import "encoding/binary"

// Builder writes one Value, token by token. In an object, String writes the keys, which must be distinct.
// The zero Builder is ready to use.
type Builder struct {
	buf  []byte
	open []int // where each unfinished array or object starts
}

// Null appends null.
func (b *Builder) Null() { b.buf = append(b.buf, byte(Null)) }

// Undefined appends a null for which Value.Undefined is true.
func (b *Builder) Undefined() { b.buf = append(b.buf, tagUndefined) }

// Bool appends a boolean.
func (b *Builder) Bool(yes bool) {
	tag := byte(Bool)
	if yes {
		tag = tagTrue
	}
	b.buf = append(b.buf, tag)
}

// Number appends a number, given as a JSON literal.
func (b *Builder) Number(literal string) { put(b, byte(Number), literal) }

// RoundedNumber appends a number for which Value.Rounded is true.
func (b *Builder) RoundedNumber(literal string) { put(b, tagRounded, literal) }

// String appends a string, which must be UTF-8.
func (b *Builder) String(text string) { put(b, byte(String), text) }

// Bytes appends bytes.
func (b *Builder) Bytes(data []byte) { put(b, byte(Bytes), data) }

// File appends bytes with a name and a media type, which must be UTF-8.
func (b *Builder) File(name, mediaType string, data []byte) {
	b.Begin(Kind(tagFile))
	b.String(name)
	b.String(mediaType)
	b.buf = append(b.buf, data...)
	b.End()
}

// Append appends a finished value, which must not be Absent.
func (b *Builder) Append(v Value) { b.buf = append(b.buf, v.enc...) }

// Begin opens an Array or an Object.
func (b *Builder) Begin(kind Kind) {
	b.open = append(b.open, len(b.buf))
	put(b, byte(kind), "")
}

// End closes the innermost open array or object.
func (b *Builder) End() {
	start := b.open[len(b.open)-1]
	b.open = b.open[:len(b.open)-1]
	binary.LittleEndian.PutUint32(b.buf[start+1:], uint32(len(b.buf)-start-headerSize))
}

// Size is the length of the encoding so far: at most four times that of the same JSON.
func (b *Builder) Size() int { return len(b.buf) }

// Value gives what was built, and empties the Builder.
func (b *Builder) Value() Value {
	v := Value{string(b.buf)}
	b.buf, b.open = b.buf[:0], b.open[:0]
	return v
}

func put[T string | []byte](b *Builder, tag byte, payload T) {
	b.buf = append(binary.LittleEndian.AppendUint32(append(b.buf, tag), uint32(len(payload))), payload...)
}

func build(write func(*Builder)) Value {
	var b Builder
	write(&b)
	return b.Value()
}

// NewBool gives a boolean.
func NewBool(yes bool) Value { return build(func(b *Builder) { b.Bool(yes) }) }

// NewNumber gives the number with this JSON literal.
func NewNumber(literal string) Value { return build(func(b *Builder) { b.Number(literal) }) }

// NewString gives a string.
func NewString(text string) Value { return build(func(b *Builder) { b.String(text) }) }

// NewBytes gives bytes.
func NewBytes(data []byte) Value { return build(func(b *Builder) { b.Bytes(data) }) }

// NewArray gives an array of items, none of them Absent.
func NewArray(items ...Value) Value {
	return build(func(b *Builder) {
		b.Begin(Array)
		for _, item := range items {
			b.Append(item)
		}
		b.End()
	})
}

// NewObject gives an object of the members that are not Absent. Their keys must be distinct.
func NewObject(members ...Member) Value {
	return build(func(b *Builder) {
		b.Begin(Object)
		for _, member := range members {
			if member.Value.Kind() != Absent {
				b.String(member.Key)
				b.Append(member.Value)
			}
		}
		b.End()
	})
}
