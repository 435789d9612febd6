package bind

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/gate/internal/validate"
	"github.com/codemode-lambda/codemode/shared/value"
)

// part is a part of a multipart body. One that is only a field has no filename.
type part struct {
	field       string
	filename    string
	contentType string
	content     string
}

func parseMultipart(text, contentType string) (entries []entry, err error) {
	_, parameters, _ := mime.ParseMediaType(contentType) // choosing the body has parsed it once
	reader := multipart.NewReader(strings.NewReader(text), parameters["boundary"])
	for len(entries) < maxEntries {
		next, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a body that was cut short
			return entries, nil
		}
		var e entry
		if err == nil {
			e, err = readPart(next)
		}
		if err != nil {
			return nil, problem("is not valid multipart: %.200s", err)
		}
		entries = append(entries, e)
	}
	return nil, errTooManyEntries
}

func readPart(part *multipart.Part) (entry, error) {
	content, err := io.ReadAll(part)
	if err != nil {
		return entry{}, err
	}
	// Part.FileName would drop a directory, which is the API's to do.
	_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
	name, filename := part.FormName(), disposition["filename"]
	if name == "" || !utf8.ValidString(name) || !utf8.ValidString(filename) {
		return entry{}, errors.New("a part has no name, or one that is not UTF-8")
	}
	if filename == "" && utf8.Valid(content) {
		return entry{name: name, value: value.NewString(string(content)), text: true}, nil
	}
	return entry{name: name, text: true, value: value.NewObject(
		value.Member{Key: "content", Value: value.NewBytes(content)},
		value.Member{Key: "filename", Value: value.NewString(filename)},
		value.Member{Key: "contentType", Value: value.NewString(strings.ToValidUTF8(part.Header.Get("Content-Type"), ""))},
	)}, nil
}

// parts gives the fields and then the files, for servers that must know what a file is before it streams in.
func (f *form) parts(limit int) ([]part, error) {
	var fields, files []part
	err := f.writeEach(func(ff *formField) error {
		pending := ff.files
		return ff.pairs(ff.value, func(p pair) (err error) {
			next := part{field: p.name, content: textOf(p.value), contentType: ff.partType(p.value)}
			if p.parts != nil {
				next.content, err = join(p.parts, ",")
			}
			if p.value.Kind() == value.Bytes {
				next.filename = cmp.Or(pending[0].filename, strings.TrimSuffix(ff.name, "[]"))
				next.contentType = cmp.Or(pending[0].contentType, next.contentType, "application/octet-stream")
				files, pending = append(files, next), pending[1:]
			} else {
				fields = append(fields, next)
			}
			if limit -= next.size(); limit < 0 {
				return errTooLarge
			}
			return err
		})
	})
	return append(fields, files...), err
}

// size is a little less than the part takes with its boundary and headers.
func (p part) size() int {
	return 80 + len(p.field) + len(p.filename) + len(p.contentType) + len(p.content)
}

func (ff *formField) partType(v value.Value) string {
	declared, _, _ := strings.Cut(ff.contentType, ",")
	switch {
	case isContainer(v) && !contract.IsJSON(declared):
		return "application/json"
	case isRange(declared):
		return ""
	default:
		return declared
	}
}

func (f *form) multipart(limit int) (data []byte, contentType string, err error) {
	parts, err := f.parts(limit)
	if err != nil {
		return nil, "", err
	}
	// A hash is a boundary that is the same for the same call, and that no content can be made to hold.
	hash, size := sha256.New(), 0
	for _, p := range parts {
		_, _ = io.WriteString(hash, p.content)
		size += p.size() + 64
	}
	buffer := bytes.NewBuffer(make([]byte, 0, size+64))
	w := multipart.NewWriter(buffer)
	if err := w.SetBoundary(hex.EncodeToString(hash.Sum(nil)[:20])); err != nil {
		return nil, "", err
	}
	for _, p := range parts {
		if err := p.writeTo(w); err != nil {
			f.refuse(p.field, err)
		}
	}
	err = w.Close()
	return buffer.Bytes(), w.FormDataContentType(), err
}

func (p part) writeTo(w *multipart.Writer) error {
	// Parsers disagree on how these are escaped, so that one could read a name where another reads two.
	unsafe := func(r rune) bool { return r == '"' || r == '\\' || unicode.IsControl(r) }
	if p.field == "" || strings.ContainsFunc(p.field, unsafe) {
		return problem("cannot be the name of a part")
	}
	if strings.ContainsFunc(p.filename, unicode.IsControl) {
		return problem("has a control character in its filename")
	}
	disposition := `form-data; name="` + p.field + `"`
	if p.filename != "" {
		// As browsers write it.
		disposition += `; filename="` + strings.NewReplacer(`"`, "%22", `\`, "%5C").Replace(p.filename) + `"`
	}
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
	if p.contentType != "" {
		if _, _, err := mime.ParseMediaType(p.contentType); err != nil || strings.ContainsFunc(p.contentType, unicode.IsControl) {
			return problem("has the contentType %s, which is no media type", validate.Quote(p.contentType))
		}
		header.Set("Content-Type", p.contentType)
	}
	content, err := w.CreatePart(header)
	if err == nil {
		_, err = io.WriteString(content, p.content)
	}
	return err
}
