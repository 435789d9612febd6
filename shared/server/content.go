package server

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/sandbox"
	"github.com/codemode-lambda/codemode/shared/value"
)

// fileBlock is an image for a picture that models read, and else an embedded resource.
func fileBlock(file sandbox.File, large *largeContent) mcp.Content {
	data, meta := []byte(file.Data), mcp.Meta{"name": file.Name}
	// A model's API refuses the whole conversation for an image that is not of its stated type.
	switch seen := http.DetectContentType(data); seen {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		if stated := contract.NormalizeMediaType(file.Type); strings.HasPrefix(stated, "image/") || stated == "application/octet-stream" {
			return &mcp.ImageContent{Data: large.bytes(data), MIMEType: seen, Meta: meta}
		}
	}
	return &mcp.EmbeddedResource{Meta: meta, Resource: &mcp.ResourceContents{URI: "file:///" + url.PathEscape(file.Name), MIMEType: file.Type, Blob: large.bytes(data)}}
}

// maxInlineBytes is the longest content that goes through the SDK.
const maxInlineBytes = 16 << 10

// largeContent keeps long texts and files from the SDK, which reads a result's JSON again at each of four layers.
// The SDK gets a random placeholder, and the content takes its place as the response is written.
type largeContent struct {
	http.ResponseWriter
	mu      sync.Mutex
	encoded map[string][]byte // by placeholder; both as JSON
}

func (l *largeContent) text(text string) string {
	if len(text) <= maxInlineBytes {
		return text
	}
	placeholder := rand.Text()
	l.store(placeholder, value.AppendQuoted(nil, text))
	return placeholder
}

func (l *largeContent) bytes(data []byte) []byte {
	if len(data) <= maxInlineBytes {
		return data
	}
	placeholder := []byte(rand.Text())
	l.store(base64.StdEncoding.EncodeToString(placeholder), append(base64.StdEncoding.AppendEncode([]byte{'"'}, data), '"'))
	return placeholder
}

func (l *largeContent) store(placeholder string, encoded []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.encoded == nil {
		l.encoded = map[string][]byte{}
	}
	l.encoded[`"`+placeholder+`"`] = encoded
}

// Write takes a whole message, as the SDK writes it.
func (l *largeContent) Write(message []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	whole := message
	for placeholder, encoded := range l.encoded {
		whole = bytes.Replace(whole, []byte(placeholder), encoded, 1)
	}
	_, err := l.ResponseWriter.Write(whole)
	return len(message), err
}
