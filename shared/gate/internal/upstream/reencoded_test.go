package upstream

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestASecretIsRedactedInBase64(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(3, 4)), "abcdefXYZ0123456789_-~?>"
	generateText := func(length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(text)
	}
	line := regexp.MustCompile(`.{60}`)
	for range 500 {
		secret, before, after := "k1"+generateText(10+random.IntN(100)), generateText(random.IntN(90)), generateText(random.IntN(9))
		encoding := []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding}[random.IntN(2)]
		encoded := encoding.EncodeToString([]byte(before + secret + after))
		if random.IntN(2) == 0 {
			encoded = strings.ReplaceAll(line.ReplaceAllString(encoded, `$0\n`), "/", `\/`)
		}
		redacted := redactor{{text: secret}}.text(encoded)
		decoded, err := encoding.DecodeString(strings.NewReplacer(`\n`, "", `\/`, "/").Replace(redacted))
		if err != nil || len(decoded) != len(before+secret+after) || !strings.HasPrefix(string(decoded[len(before)+1:]), Redacted) ||
			!strings.HasPrefix(string(decoded), before) || !strings.HasSuffix(string(decoded), after) {
			t.Fatalf("%s in %s became %q, %v", secret, encoded, decoded, err)
		}
		if !HasEncodedMarker([]byte(redacted)) || HasEncodedMarker([]byte(encoded)) {
			t.Fatalf("HasEncodedMarker is wrong for %s or %s", redacted, encoded)
		}
	}
}

func TestASecretIsRedactedInUTF16(t *testing.T) {
	const secret = "tok_9f8e7d6c5b4a39281706"
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		got := redactor{{text: secret}}.bytes(encodeUTF16("\uFEFFtoken="+secret+"\n", order))
		if !bytes.Equal(got, encodeUTF16("\uFEFFtoken="+Redacted+"\n", order)) {
			t.Errorf("%v: got %q", order, got)
		}
	}
}

func FuzzBase64Needle(f *testing.F) {
	const secret = "tok_9f8e7d6c5b4a39281706"
	f.Add(`{"a":"x\/`, `%2B\n"}`)
	needle := newBase64Pattern(secret)
	f.Fuzz(func(t *testing.T, before, after string) {
		if got := needle.redact([]byte(before + `"` + needle.forms[1] + after)); bytes.Contains(got, []byte(needle.forms[1])) {
			t.Errorf("got %q", got)
		}
	})
}
