package upstream

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

func TestReadUnsizedReturnsAllThatArrived(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	var results, expected [][]byte
	for _, size := range []int{0, 1, chunkBytes - 1, chunkBytes, chunkBytes + 1, 3 * chunkBytes} {
		for end, isComplete := range map[error]bool{io.EOF: true, io.ErrUnexpectedEOF: false, fmt.Errorf("read: %w", io.EOF): false} {
			want := make([]byte, size)
			_, _ = random.Read(want)
			got, err := readUnsized(iotest.HalfReader(io.MultiReader(bytes.NewReader(want), iotest.ErrReader(end))))
			if isComplete != (err == nil) {
				t.Errorf("%d bytes that end in %v gave the error %v", size, end, err)
			}
			results, expected = append(results, got), append(expected, want)
		}
	}
	// Compared last, to show that no result shares a chunk with a later one.
	for i, want := range expected {
		if !bytes.Equal(results[i], want) {
			t.Errorf("a body of %d bytes was changed", len(want))
		}
	}
}
