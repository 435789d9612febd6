package marshal

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/wire"
	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals"
)

func withGlobals(t *testing.T, code string) (*Marshaler, *goja.Object) {
	t.Helper()
	vm := goja.New()
	globals.Install(vm, time.Now, rand.NewChaCha8([32]byte{}))
	v, err := vm.RunString(code)
	if err != nil {
		t.Fatal(err)
	}
	return New(vm), v.ToObject(vm)
}

func TestFilesLeaveOnceEach(t *testing.T) {
	m, v := withGlobals(t, `const f = new File(['é'], 'a.txt', {type: 'text/plain'}); ({f, again: [f], got: new Uint8Array([255]), own: new Uint8Array([1])})`)
	m.Received(v.Get("got").(*goja.Object), "b.png", "image/png")
	result := m.Result(v, 1000)
	const a = `{"name":"a.txt","type":"text/plain","size":2}`
	if want := `{"f":` + a + `,"again":[` + a + `],"got":{"name":"b.png","type":"image/png","size":1},"own":[1]}`; string(result.JSON) != want || result.Cut != "" {
		t.Errorf("got %s, cut %q", result.JSON, result.Cut)
	}
	if want := []wire.File{{Name: "a.txt", Type: "text/plain", Data: "é"}, {Name: "b.png", Type: "image/png", Data: "\xff"}}; !slices.Equal(result.Files, want) {
		t.Errorf("got %q", result.Files)
	}
}

func TestFilesPastTheLimitsAreNamed(t *testing.T) {
	for code, want := range map[string]struct {
		files int
		cut   string
	}{
		`Array.from({length: 110}, () => new Blob(['a']))`:           {100, "the content of 10 files was left out"},
		`[1, 1, 1, 1].map(n => new Blob([new Uint8Array(n << 20)]))`: {3, "result[3] (file-4, 1048576 bytes)"},
	} {
		m, v := withGlobals(t, code)
		if result := m.Result(v, 1<<16); len(result.Files) != want.files || !strings.Contains(result.Cut, want.cut) {
			t.Errorf("%s: %d files, cut %q", code, len(result.Files), result.Cut)
		}
	}
}

func TestAFileIsSentWithItsNameAndType(t *testing.T) {
	m, v := withGlobals(t, `({body: {upload: new File(['hi'], 'a.txt', {type: 'text/plain'})}})`)
	options, err := m.Options(v, 1000)
	upload := options.Get("body").Get("upload")
	if name, mediaType := upload.File(); err != nil || name != "a.txt" || mediaType != "text/plain" || upload.Text() != "hi" {
		t.Errorf("got %q, %q, %q, %v", name, mediaType, upload.Text(), err)
	}
}
