package bind

import (
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

const fileForms = "a File, a Uint8Array, a string, or {content, filename?, contentType?}"

// file is what goes with a file's content in a multipart body. Either may be "".
type file struct{ filename, contentType string }

func holdsFiles(shape *validate.Shape) bool { return shape.IsFile() || shape.Item().IsFile() }

// isFile goes by the schema, and where that does not say, as in many contracts, by the value.
func isFile(v value.Value, shape *validate.Shape) bool {
	switch v.Kind() {
	case value.Bytes:
		return true
	case value.String:
		return shape.IsFile()
	case value.Object:
		if shape.Declares("content") {
			return false
		}
		content := v.Get("content").Kind()
		return shape.IsFile() || content == value.Bytes ||
			content == value.String && v.Get("filename").Kind() == value.String && !shape.ExpectsType(contract.TypeObject)
	default:
		return false
	}
}

// appendFiles writes v with each file as its bytes alone, which is what a schema describes, and keeps the rest in ff.files.
func (ff *formField) appendFiles(b *value.Builder, v value.Value, shape *validate.Shape) error {
	if isFile(v, shape) {
		content, f, err := readFile(v)
		b.Bytes([]byte(content))
		ff.files = append(ff.files, f)
		return err
	}
	if !isContainer(v) {
		b.Append(v)
		return nil
	}
	b.Begin(v.Kind())
	defer b.End()
	for _, item := range v.Items() {
		if err := ff.appendFiles(b, item, shape.Item()); err != nil {
			return err
		}
	}
	for key, member := range v.Members() {
		b.String(key)
		if err := ff.appendFiles(b, member, shape.Member(key)); err != nil {
			return err
		}
	}
	return nil
}

func readFile(v value.Value) (content string, f file, err error) {
	if v.Kind() != value.Object {
		f.filename, f.contentType = v.File()
		return v.Text(), f, nil
	}
	f.filename, f.contentType = v.Get("content").File()
	for key, member := range v.Members() {
		switch {
		case key == "filename" && member.Kind() == value.String:
			f.filename = member.Text()
		case key == "contentType" && member.Kind() == value.String:
			f.contentType = member.Text()
		case key != "content" && member.Kind() != value.Null:
			return "", f, problem("must be %s, got an object with %s: %s", fileForms, validate.Quote(key), validate.FormatValue(member))
		}
	}
	input := v.Get("content")
	if input.Kind() != value.String && input.Kind() != value.Bytes {
		return "", f, problem("must be %s, got %s", fileForms, validate.FormatValue(v))
	}
	return input.Text(), f, nil
}

// unwrapBlobs reads as text a field of JSON that came as a file, which is the only way that a browser's
// FormData can give a part a media type.
func (ff *formField) unwrapBlobs() {
	if holdsFiles(ff.shape) || ff.mediaType == "" && !ff.acceptsObject() {
		return
	}
	for i, e := range ff.gathered.entries {
		if content := e.value.Get("content"); e.text && content.Kind() == value.Bytes && utf8.ValidString(content.Text()) {
			ff.gathered.entries[i].value = value.NewString(content.Text())
		}
	}
}
