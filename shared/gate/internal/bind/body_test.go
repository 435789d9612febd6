package bind_test

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/shared/gate/internal/bind"
	"github.com/codemode-lambda/codemode/shared/value"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

// readable gives a body after its media type, with a form's brackets unescaped and a multipart body parsed.
func readable(r *bind.Request) string {
	contentType := r.Header.Get("Content-Type")
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	if mediaType != "multipart/form-data" {
		return strings.TrimSpace(contentType + " " + strings.NewReplacer("%5B", "[", "%5D", "]").Replace(string(r.Body)))
	}
	var parts []string
	reader := multipart.NewReader(bytes.NewReader(r.Body), parameters["boundary"])
	for part, err := reader.NextPart(); err == nil; part, err = reader.NextPart() {
		content, _ := io.ReadAll(part)
		parts = append(parts, fmt.Sprintf("%s(%s)=%s", part.FormName(), strings.TrimSpace(part.FileName()+" "+part.Header.Get("Content-Type")), content))
	}
	return strings.Join(parts, " ")
}

func typed(contentType string) value.Value {
	if contentType == "" {
		return value.Value{}
	}
	return value.NewObject(value.Member{Key: "content-type", Value: value.NewString(contentType)})
}

func TestProgramBodies(t *testing.T) {
	a := shop(t)
	for _, c := range [][4]string{
		{"POST /items", "", `{'title': 'a', 'assignee': null, 'parent_id': 9007199254740993, 'other': 1}`, jsonType + ` {"title":"a","assignee":null,"parent_id":9007199254740993,"other":1}`},
		{"POST /items", "Application/JSON; charset=utf-8", `'{\'title\': \'a\'}'`, jsonType + ` {"title":"a"}`},
		{"POST /items", "", `{'title': 'a', 'thumbnail': 'bytes:ab', 'weight': 'rounded:1e21'}`, jsonType + ` {"title":"a","thumbnail":"YWI=","weight":1e21}`},
		{"POST /items", "", `{'title': 'bytes:ab'}`, "!body.title must be a string, got bytes"},
		{"POST /items", "", `{'title': 'a', 'parent_id': 'rounded:9007199254740992'}`, "!may have been rounded"},
		{"POST /items", "", `{'title': 'a', 'parent_id': '10'}`, "!body.parent_id must be an integer"},
		{"POST /items", "", `{'title': 'a', 'extra': {'list': [{'_method': 'PUT'}]}}`, "!body.extra.list[]._method is not allowed"},
		{"POST /items", "", ``, "!body is required: an object {title, labels?,"},
		{"POST /items", "text/plain", `{'title': 'a'}`, `!headers.Content-Type must be application/json, got "text/plain"`},
		{"PATCH /items/1", "", `null`, ""},
		{"PATCH /items/1", "", `{'title': 'a'}`, `application/merge-patch+json {"title":"a"}`},
		{"PATCH /items/1", "", `[{'op': 'add'}]`, `application/json-patch+json [{"op":"add"}]`},
		{"PATCH /items/1", "", `'é'`, "text/plain; charset=utf-8 é"},
		{"PATCH /items/1", "text/plain; charset=latin1", `'é'`, "!pass a Uint8Array"},
		{"PATCH /items/1", "text/plain", `{'title': 'a'}`, "!must be a string or Uint8Array of text/plain"},
		{"PATCH /items/1", "", `'` + strings.Repeat("a", 41) + `'`, "!at most 40 characters"},
		{"PUT /items/1", "", `{'lables': 1}`, jsonType + ` {"lables":1}`},
		{"PUT /items/1", "", `{'_method': 'DELETE'}`, "!body._method is not allowed"},
		{"DELETE /items/1", jsonType, `{}`, ""},
		{"DELETE /items/1", "", `{'force': true}`, `!body is not taken by DELETE /items/{id}; put "force" in query`},
		{"PUT /blobs", "", `'bytes:ab'`, "application/octet-stream ab"},
		{"PUT /blobs", "", `'bytes:'`, "application/octet-stream"},
		{"PUT /blobs", "", ``, "!body is required: a Uint8Array or string"},
		{"POST /blobs", "", `'bytes:ab'`, "application/octet-stream ab"},
		{"POST /blobs", "image/png", `'bytes:ab'`, "image/png ab"},
		{"POST /blobs", "image/*", `'bytes:ab'`, "!headers.Content-Type must be"},
		{"POST /blobs", formType, `'_method=PUT'`, "!is not allowed"},
		{"POST /blobs", "multipart/mixed; boundary=b", `'--b\r\nContent-Disposition: form-data; name=_method'`, "!is not allowed"},

		{"POST /invoices", "", `{'email': 'a b', 'lines': [{'price': 'p', 'quantity': '2'}], 'metadata': {'0': 1}}`, formType + " email=a%20b&lines[0][price]=p&lines[0][quantity]=2&metadata[0]=1"},
		{"POST /invoices", "", `{'email': 'a', 'metadata[k]': 'v', 'taxes': 'x'}`, formType + " email=a&metadata[k]=v&taxes[0]=x"},
		{"POST /invoices", "", `{'email': 'a', 'days': null, 'taxes': [], 'metadata': {}}`, formType + " email=a&days=&taxes="},
		{"POST /invoices", "", `{'email': 'a', 'lines': []}`, "!body.lines is or holds an empty list"},
		{"POST /messages", "", `{'to': []}`, "!body.to is or holds an empty list"},
		{"POST /messages", "", `{'at[x]': 1}`, "!body.at is sent without brackets"},
		{"POST /messages", "", `{'to[0]': 'a'}`, formType + " to[0]=a"},
		{"POST /invoices", "", `'email=a+b&metadata='`, formType + " email=a%20b&metadata="},
		{"POST /invoices", "", `{'email': null}`, "!body.email must be a string, got null"},
		{"POST /invoices", "", `{'email': 'a', 'lines': [{'prise': 'p'}]}`, `!body.lines[0].prise is not a field here; did you mean "price"?`},
		{"POST /invoices", "", `{'email': 'a', 'metadata': {'a][b': 'v'}}`, "!body.metadata cannot have the key"},
		{"POST /invoices", "", `{'email': 'a', 'draft': true}`, "!body.draft is not a field here; put it in query"},
		{"POST /invoices", "", `'email=a&email=b&days=x'`, "!body.email is given 2 times, and takes one value\nbody.days must be an integer or null"},
		{"POST /invoices", "", ``, "!body.email is required"},
		{"POST /invoices", "", `[]`, "!must be an object of the form's fields"},
		{"POST /messages", "", `{'to': ['b', 'a'], 'ids': [1, 2], 'at': {'x': 1}}`, formType + " to=b&to=a&ids=1,2&x=1"},
		{"POST /messages", "", `{'place': {'x': 1}, 'route': [{'x': 2}]}`, formType + " place=%7B%22x%22%3A1%7D&route=%7B%22x%22%3A2%7D"},
		{"POST /messages", "", `{'place[x]': 1, 'to[]': ['a', 'b']}`, formType + " place[x]=1&to[]=a&to[]=b"},
		{"POST /messages", "", `{'place': {'x': '1'}}`, "!body.place.x must be an integer"},
		{"POST /messages", "", `{'at': {'x': 1, 'text': 'a'}}`, "!would be read as another field"},
		{"POST /messages", "", `{'_method[]': 'PUT'}`, "!is not allowed"},
		{"POST /messages", "", `{}`, ""},

		{"POST /uploads", "", `{'file': 'bytes:ab', 'title': 'a', 'tags': ['x', 'y'], 'place': {'x': 1}}`, `title()=a tags()=x tags()=y place(application/json)={"x":1} file(file application/octet-stream)=ab`},
		{"POST /uploads", "", `{'file': {'content': 'a,b', 'filename': 'é\'.csv', 'contentType': 'text/csv'}, 'cover': 'c'}`, `file(é%22.csv text/csv)=a,b cover(cover image/png)=c`},
		{"POST /uploads", "", `{'file': '', 'pages': ['a', {'content': 'b', 'filename': 'b.txt'}]}`, "file(file application/octet-stream)= pages(pages application/octet-stream)=a pages(b.txt application/octet-stream)=b"},
		{"POST /uploads", "", `{'file': 'a', 'user': {'name': 'n', 'photo': 'bytes:p'}}`, "user[name]()=n file(file application/octet-stream)=a user[photo](user application/octet-stream)=p"},
		{"POST /uploads", "", `{'file': {'name': 'a', 'content': 'b'}}`, "!body.file must be a File, a Uint8Array, a string, or {content, filename?, contentType?}"},
		{"POST /uploads", "", `{'file': {'content': 'b', 'filename': 'a\r\nb: c'}}`, "!control character"},
		{"POST /uploads", "", `{'file': {'content': 'b', 'contentType': 'a/b\r\nc: d'}}`, "!is no media type"},
		{"POST /uploads", "", `{'file': 'a', 'x\'; name=\'_method': 'PUT'}`, "!cannot be the name of a part"},
		{"POST /uploads", "", `{'title': 'a'}`, "!body.file is required"},
	} {
		t.Run(c[0]+" "+c[2], func(t *testing.T) {
			expect(t, a.bind(t, c[0], bind.Input{Headers: typed(c[1]), Body: js(c[2])}), c[3], readable)
		})
	}
}

func TestDirectBodies(t *testing.T) {
	a := shop(t)
	const multipartType = "multipart/form-data; boundary=b"
	part := func(disposition, content string) string {
		return "--b\r\nContent-Disposition: form-data; " + disposition + "\r\n\r\n" + content + "\r\n"
	}
	file := part(`name="file"; filename="a.bin"`, "\xff")
	for _, c := range [][4]string{
		{"POST /items", jsonType, "\uFEFF{ \"title\": \"\\u0061\" }\n", jsonType + ` {"title":"a"}`},
		{"POST /items", "", `{"title":"a"}`, jsonType + ` {"title":"a"}`},
		{"POST /items", jsonType, `{"title":"a","title":1}`, "!body is not valid JSON"},
		{"POST /items", jsonType, `"{\"title\":\"a\"}"`, "!body must be an object"},
		{"POST /items", formType, `{"title":"a"}`, "!headers.Content-Type must be application/json"},
		{"POST /items", jsonType, ``, "!body is required"},
		{"PATCH /items/1", "text/plain; charset=latin1", "\xe9", "text/plain; charset=latin1 \xe9"},
		{"POST /invoices", formType, "email=a&lines[][price]=p&lines[][quantity]=1&lines[][price]=q&days=", formType + " email=a&lines[0][price]=p&lines[0][quantity]=1&lines[1][price]=q&days="},
		{"POST /invoices", formType, "email=a&lines[7][price]=p", "!body.lines must be an array"},
		{"POST /invoices", formType, "email=a&email=b", "!body.email is given 2 times"},
		{"POST /invoices", formType, `{"email":"a"}`, "!is JSON, but its Content-Type is"},
		{"POST /messages", formType, strings.Repeat("to=a&", 100_001), "!more than 100000 fields"},
		{"POST /uploads", multipartType, file + part(`name="place"; filename="blob"`, `{"x": 1}`) + "--b--", "place(application/json)={\"x\":1} file(a.bin application/octet-stream)=\xff"},
		{"POST /uploads", multipartType, file + part(`name="copies"`, "many") + "--b--", "!body.copies must be an integer"},
		{"POST /uploads", multipartType, file + part(`name="_method"`, "PUT") + "--b--", "!is not allowed"},
		{"POST /uploads", multipartType, file, "!is not valid multipart"},
		{"POST /uploads", "multipart/form-data", file + "--b--", "!is not valid multipart"},
	} {
		t.Run(fmt.Sprintf("%s %.60s", c[0], c[2]), func(t *testing.T) {
			expect(t, a.bind(t, c[0], bind.Input{Headers: typed(c[1]), RawBody: []byte(c[2])}), c[3], readable)
		})
	}
}

func TestBodyIsWhatTheAPIReads(t *testing.T) {
	var fields []value.Member
	for name, v := range shop(t).bind(t, "POST /messages", bind.Input{Body: js(`{'at': {'x': 1, 'org': 'a'}, 'team[]': 'b'}`)}).Fields() {
		fields = append(fields, value.Member{Key: name, Value: v})
	}
	got := value.NewObject(fields...)
	if want := js(`{'x': 1, 'org': 'a', 'team': ['b']}`); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBodyLimit(t *testing.T) {
	a := shop(t)
	a.binder.MaxBodyBytes = 2000
	expect(t, a.bind(t, "PUT /blobs", bind.Input{Body: value.NewBytes(make([]byte, 2000))}), "2000", func(r *bind.Request) string { return fmt.Sprint(len(r.Body)) })
	for route, body := range map[string]value.Value{
		"PUT /blobs":     value.NewBytes(make([]byte, 2001)),
		"POST /items":    js(`{'title': '` + strings.Repeat(`\n`, 1000) + `'}`),
		"POST /uploads":  js(`{'file': '` + strings.Repeat("a", 1900) + `'}`),
		"POST /invoices": js(`{'email': 'a', 'lines': [{'price': 'p', '` + strings.Repeat("k", 500) + `': [1, 2, 3, 4, 5]}]}`),
	} {
		expect(t, a.bind(t, route, bind.Input{Body: body}), "!larger than the limit of 2000 bytes", readable)
	}
}

func TestFilesKeepTheirLabels(t *testing.T) {
	a := shop(t)
	var b value.Builder
	b.File("a.png", "image/png", []byte("ab"))
	picture := b.Value()
	expect(t, a.bind(t, "POST /uploads", bind.Input{Body: value.NewObject(value.Member{Key: "file", Value: picture})}), "file(a.png image/png)=ab", readable)
	expect(t, a.bind(t, "POST /blobs", bind.Input{Body: picture}), "image/png ab", readable)
	expect(t, a.bind(t, "PUT /blobs", bind.Input{Body: picture}), "application/octet-stream ab", readable)
}

// Planned writes are compared with those that are then made.
func TestMultipartIsTheSameEachTime(t *testing.T) {
	in := bind.Input{Body: js(`{'file': 'bytes:ab', 'title': 'a', 'place': {'x': 1, 'y': 2}}`)}
	first, err := shop(t).bind(t, "POST /uploads", in).Encode()
	if err != nil {
		t.Fatal(err)
	}
	expect(t, shop(t).bind(t, "POST /uploads", in), show(first), show)
}
