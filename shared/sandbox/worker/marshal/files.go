package marshal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
	"github.com/codemode-lambda/codemode/shared/text"
)

// maxLabel is the length of the longest name or media type of a file in a result.
const maxLabel = 255

// file is a Blob, a File or the bytes of a response. Its name and type may be "".
type file struct {
	name, mediaType string
	data            []byte
}

// blob reads an object whose kind is blob.
func (m *Marshaler) blob(o *goja.Object) file {
	label := func(name string) string {
		if v := native.Get(o, name); goja.IsString(v) {
			return strings.ToValidUTF8(v.String(), "\uFFFD")
		}
		return ""
	}
	return file{label("name"), label("type"), m.bytes(o.GetSymbol(native.BlobContent).ToObject(m.vm))}
}

// attachments are the files that leave beside a result.
type attachments struct {
	files   []wire.File
	size    int
	shown   map[*goja.Object]tree // so that a file that the result holds twice leaves once
	leftOut []string
}

// attach takes a file out of the result, and returns what stands in its place.
func (r *reader) attach(o *goja.Object, f file, budget int) tree {
	a := &r.attachments
	if t, ok := a.shown[o]; ok {
		r.bytesRead += t.size
		return t
	}
	name := cmp.Or(text.Prefix(f.name, maxLabel), fmt.Sprintf("file-%d", len(a.shown)+1))
	mediaType := cmp.Or(text.Prefix(f.mediaType, maxLabel), "application/octet-stream")
	members := []entry{{"name", r.vm.ToValue(name)}, {"type", r.vm.ToValue(mediaType)}, {"size", r.vm.ToValue(len(f.data))}}
	if len(a.files) < wire.MaxFiles && a.size+len(f.data) <= wire.MaxFileBytes {
		a.files, a.size = append(a.files, wire.File{Name: name, Type: mediaType, Data: string(f.data)}), a.size+len(f.data)
	} else {
		members = append(members, entry{"omitted", r.vm.ToValue(true)})
		a.leftOut = append(a.leftOut, fmt.Sprintf("%s (%s, %d bytes)", r.path.from("result"), name, len(f.data)))
	}
	t := r.members(len(members), func(i int) entry { return members[i] }, budget)
	if a.shown == nil {
		a.shown = map[*goja.Object]tree{}
	}
	a.shown[o] = t
	return t
}

// report says which files did not fit, if any.
func (a *attachments) report() string {
	if len(a.leftOut) == 0 {
		return ""
	}
	return fmt.Sprintf("the content of %s was left out, since a result may hold %d files and %s in all: %s. "+
		"Return the rest from another run, and a large file in parts: new Blob([file]).slice(start, end)",
		text.FormatCount(len(a.leftOut), "file"), wire.MaxFiles, text.FormatSize(wire.MaxFileBytes), firstOf(a.leftOut, "more file"))
}
