package e2e

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/codemode-lambda/codemode/infra/client"
)

func TestAFileIsUploadedWithItsNameAndType(t *testing.T) {
	api := startRecorder(t, nil)
	contract := readFile(t, "testdata/uploads.yaml") + `
  /avatar:
    put:
      requestBody: { content: { image/png: {}, image/jpeg: {} } }
      responses: { "204": { description: Stored } }
  /raw:
    put:
      requestBody: { content: { application/octet-stream: {} } }
      responses: { "204": { description: Stored } }
`
	s := startSite(t, writeTemp(t, "uploads.yaml", contract), "API_URL="+api.url)
	agent := s.agent(t, s.Key)
	const photo = `const photo = new File([new Uint8Array([255, 216])], 'é.jpg', {type: 'image/jpeg'});`
	agent.result(photo + `
		await request({method: 'POST', path: '/uploads', body: {title: 'a', file: photo}});
		await request({method: 'PUT', path: '/avatar', body: photo});
		await request({method: 'PUT', path: '/raw', body: photo});`)
	seen := api.drainRequests()
	if len(seen) != 3 || !strings.Contains(seen[0].Body, "name=\"file\"; filename=\"é.jpg\"\r\nContent-Type: image/jpeg\r\n\r\n\xff\xd8\r\n") {
		t.Fatalf("the API got %q", seen)
	}
	for i, want := range []string{"image/jpeg", "application/octet-stream"} {
		if got := seen[i+1]; got.Header.Get("Content-Type") != want || got.Body != "\xff\xd8" {
			t.Errorf("the API got %q, want the two bytes as %s", got, want)
		}
	}
	o := agent.run(`await request({method: 'PUT', path: '/avatar', body: new Blob(['GIF'], {type: 'image/gif'})})`)
	if o.code() != "invalid_request" || len(api.drainRequests()) != 0 {
		t.Errorf("a type that the operation does not take gave %s", o.text)
	}
}

func TestFilesAndLongResultsReachTheClientWhole(t *testing.T) {
	s := startSite(t, "")
	for _, size := range []int{100, 100_000} {
		answer, err := s.agent(t, s.Key).Execute(t.Context(), fmt.Sprintf(`const rest = new Uint8Array(%d).fill(200);
			return ['<é">'.repeat(rest.length / 10), new File(['GIF89a', rest], 'a.gif', {type: 'image/gif'}), new File([rest], 'b.png', {type: 'image/png'})]`, size))
		check(t, err)
		rest := bytes.Repeat([]byte{200}, size)
		want := []client.File{{Name: "a.gif", Type: "image/gif", Data: append([]byte("GIF89a"), rest...)}, {Name: "b.png", Type: "image/png", Data: rest}}
		if !reflect.DeepEqual(answer.Files, want) || strings.Count(answer.Text, `<é\">`) != size/10 {
			t.Errorf("with %d bytes: %d files, and %.200s", size, len(answer.Files), answer.Text)
		}
	}
}
