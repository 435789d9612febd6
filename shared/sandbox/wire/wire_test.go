package wire

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/value/valuetest"
)

func samples() []Message {
	return []Message{
		&Ready{},
		&Start{Limits{1, 2, 3, 4, 5, 6, 7, 8, 1 << 40}, 1 << 50, 3, "seed", "return 1"},
		&Idle{1, 2, true, 3},
		&Turn{1 << 50, 2, 3, true, false},
		&Call{7, 8, valuetest.Parse(`{"path":"/é","body":[1,null,{"a":true}]}`)},
		&Reply{Seq: 1, Status: 429, RetryAfter: 7, Code: "api_error", Message: "slow", Headers: []Header{{"a", "b"}, {"c", ""}}, Full: true,
			Kind: JSONBody, MediaType: "image/png", FileName: "a.png", Body: []byte(strings.Repeat("x", 2*bufferSize))},
		&Log{"a line"},
		&Progress{1, 2, true, 3, 4, 5, true},
		&Done{"exception", "boom", 12, []string{"a", "b"}, "cut", true, []File{{"a", "b", "c"}}, []byte("1")},
	}
}

func encode(messages ...Message) []byte {
	var out bytes.Buffer
	w := NewWriter(&out)
	for _, message := range messages {
		w.Write(message)
	}
	_ = w.Flush()
	return out.Bytes()
}

func TestRoundTrip(t *testing.T) {
	r := NewReader(bytes.NewReader(encode(samples()...)), 1<<20)
	for _, want := range samples() {
		if got, err := r.Read(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
	if _, err := r.Read(); !errors.Is(err, io.EOF) {
		t.Errorf("after the last message: %v", err)
	}
}

func TestBuffered(t *testing.T) {
	stream := encode(&Ready{}, &Log{"whole"}, &Log{"half"})
	r := NewReader(bytes.NewReader(stream[:len(stream)-2]), 100)
	for _, want := range []bool{true, false} {
		if _, err := r.Read(); err != nil || r.Buffered() != want {
			t.Errorf("Buffered is %v after %v", !want, err)
		}
	}
}

// FuzzRead checks that whatever a worker sends is refused or is a message that can be sent again unchanged.
func FuzzRead(f *testing.F) {
	for _, message := range samples() {
		if frame := encode(message); len(frame) < 1000 {
			f.Add(frame)
		}
	}
	f.Add(encode(&Reply{Headers: []Header{{"a", "b"}}}))
	f.Fuzz(func(t *testing.T, stream []byte) {
		message, err := NewReader(bytes.NewReader(stream), 1<<16).Read()
		if err != nil {
			return
		}
		if call, ok := message.(*Call); ok {
			_ = new(Bodies).Add(Limits{}, call.Options)
		}
		if again, err := NewReader(bytes.NewReader(encode(message)), 1<<16).Read(); err != nil || !reflect.DeepEqual(again, message) {
			t.Errorf("%+v came back as %+v, %v", message, again, err)
		}
	})
}
