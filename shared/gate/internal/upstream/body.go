package upstream

import (
	"bytes"
	"io"
	"sync"
)

const chunkBytes = 64 << 10

var chunkPool = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

// readUnsized is io.ReadAll with one allocation, of the body's size. A buffer that grows allocates a decompressed
// page two or three times over, which takes longer than decompressing it.
func readUnsized(body io.Reader) ([]byte, error) {
	var chunks [][]byte
	var err error
	for err == nil {
		chunk := chunkPool.Get().(*[chunkBytes]byte)
		defer chunkPool.Put(chunk)
		var length int
		for length < chunkBytes && err == nil {
			var n int
			n, err = body.Read(chunk[length:])
			length += n
		}
		chunks = append(chunks, chunk[:length])
	}
	if err == io.EOF { //nolint:errorlint // an error that wraps it is a broken connection
		err = nil
	}
	return bytes.Join(chunks, nil), err
}

// readSized reads a body that has declared its size.
func readSized(body io.Reader, size int) ([]byte, error) {
	// Grow would touch every page at once, which no deadline can interrupt.
	buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := buffer.ReadFrom(body)
	return buffer.Bytes(), err
}
