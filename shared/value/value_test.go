package value

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestJSONKeepsOrderAndDigits(t *testing.T) {
	const text = `{"b":9007199254740993,"10":[1.50,-0,1e400,true,false,null],"a":{"é":"x\n"},"e":[],"o":{}}`
	v := mustParse(text)
	if v.String() != text {
		t.Errorf("got %s", v)
	}
	if got := v.Get("a").Get("é").Text(); got != "x\n" || v.Len() != 5 || v.Get("10").Len() != 6 || v.Get("z").Kind() != Absent {
		t.Errorf("read %q from %s", got, v)
	}
}

func TestParseJSONRefuses(t *testing.T) {
	for _, text := range []string{"", "{", "1 2", `{"a":1,"a":2}`, "\"\xff\"", "[1,]"} {
		if v, err := ParseJSON([]byte(text)); err == nil {
			t.Errorf("%q gave %s", text, v)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	maxDepthValue := mustParse(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth))
	if _, err := Decode(maxDepthValue.Encoded()); err != nil {
		t.Error(err)
	}
	if _, err := Decode(NewArray(maxDepthValue).Encoded()); !errors.Is(err, ErrTooDeep) {
		t.Errorf("Decode: %v", err)
	}
	if _, err := ParseJSON(NewArray(maxDepthValue).AppendJSON(nil)); !errors.Is(err, ErrTooDeep) {
		t.Errorf("ParseJSON: %v", err)
	}
}

func TestAFileIsBytesWithANameAndAType(t *testing.T) {
	file := build(func(b *Builder) { b.File("é.png", "image/png", []byte{0xff, 1}) })
	v, err := Decode(NewArray(file).Encoded())
	if err != nil || v.String() != `["/wE="]` {
		t.Fatalf("got %s, %v", v, err)
	}
	if name, mediaType := file.File(); file.Kind() != Bytes || file.Text() != "\xff\x01" || name != "é.png" || mediaType != "image/png" {
		t.Errorf("got %q, %q, %q", name, mediaType, file.Text())
	}
	if _, err := Decode(string(tagFile) + NewBytes([]byte("no name")).Encoded()[1:]); err == nil {
		t.Error("a file with no name and type was accepted")
	}
}

// Whatever Decode accepts must print as JSON that parses back to the same text.
func FuzzDecode(f *testing.F) {
	f.Add(mustParse(`{"a":[1,"x",null,true],"b":{}}`).Encoded())
	f.Add(NewObject(Member{"a", mustParse("null")}, Member{"a", NewBytes([]byte{0xff})}).Encoded())
	f.Add(build(func(b *Builder) { b.File("a", "b", []byte("c")) }).Encoded())
	f.Add(NewNumber(`1,"admin":true`).Encoded())
	f.Fuzz(func(t *testing.T, enc string) {
		v, err := Decode(enc)
		if err != nil {
			return
		}
		if again, err := ParseJSON(v.AppendJSON(nil)); err != nil || again.String() != v.String() {
			t.Errorf("%s came back as %s, %v", v, again, err)
		}
	})
}

func FuzzIsNumber(f *testing.F) {
	for _, text := range []string{"0", "-1.5e+3", "01", "1.", "-", "1e", " 1", ".5", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := json.Valid([]byte(text)) && strings.Trim(text, "+-.0123456789eE") == ""
		if IsNumber(text) != want {
			t.Errorf("IsNumber(%q) is %v", text, !want)
		}
	})
}

func mustParse(json string) Value {
	v, err := ParseJSON([]byte(json))
	if err != nil {
		panic(err)
	}
	return v
}
