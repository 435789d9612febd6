package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"strings"
)

// A key is keyPrefix, at least 128 random bits in base 32, and a CRC-32 of both in hexadecimal.
// The prefix lets secret scanners find one, and the checksum lets a mistyped or made-up one be refused without a read.
const (
	keyPrefix      = "cmk_"
	checksumDigits = 8
	idBytes        = 8
)

func newSecret() string {
	body := keyPrefix + strings.ToLower(rand.Text())
	return body + checksum(body)
}

func checksum(body string) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(body))) }

func wellFormed(secret string) bool {
	end := len(secret) - checksumDigits
	return end > len(keyPrefix) && strings.HasPrefix(secret, keyPrefix) && secret[end:] == checksum(secret[:end])
}

// idOf names a key by the start of its hash. A key is random enough that a fast, unsalted hash hides it.
func idOf(hash digest) string { return hex.EncodeToString(hash[:idBytes]) }

// ExtractID gives the ID of the API key secret, if that is what it is.
func ExtractID(secret string) (id string, ok bool) {
	return idOf(sha256.Sum256([]byte(secret))), wellFormed(secret)
}
