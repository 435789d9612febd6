package contract

import (
	"hash/crc32"
	"io"
)

// Checksum tells one compiled contract from another. It reads the whole index.
func (x *Index) Checksum() uint32 {
	sum := crc32.NewIEEE()
	_, _ = io.WriteString(sum, x.pool) // a hash never fails
	return sum.Sum32()
}
