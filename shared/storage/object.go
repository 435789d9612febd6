package storage

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"

	"github.com/codemode-lambda/codemode/shared/value"
)

// Format is the version of the stored objects and of the items that refer to them. Version 1 is release 0.2.0's gob.
//
// An object is zstd around {"format", "name", "value"}. Every field has an explicit JSON name, and a reader ignores
// the names that it does not know. So a field can be added within a version, but not renamed or given another meaning.
const Format = 2

// ErrNewerFormat is the error for data that a later release stored, as after a rollback.
var ErrNewerFormat = errors.New("stored by a newer release")

// Object is a value, encoded and compressed.
type Object struct {
	Name string
	Data []byte
}

// envelope holds the object's name, so that an object stored under another name is detected.
type envelope[T any] struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	Value  *T     `json:"value"`
}

// binary is the encoding of bytes that are not UTF-8. Others are a JSON string, which compresses better than base64.
type binary struct {
	Base64 base64Bytes `json:"base64"`
}

type base64Bytes []byte

func encodeBytes(encoder *jsontext.Encoder, data []byte) error {
	if utf8.Valid(data) {
		return encoder.WriteToken(jsontext.String(string(data)))
	}
	return json.MarshalEncode(encoder, binary{data})
}

func decodeBytes(decoder *jsontext.Decoder, data *[]byte) error {
	if decoder.PeekKind() != jsontext.KindString {
		var decoded binary
		err := json.UnmarshalDecode(decoder, &decoded)
		*data = decoded.Base64
		return err
	}
	quoted, err := decoder.ReadValue()
	if err == nil {
		*data, err = jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	}
	return err
}

func decodeValue(decoder *jsontext.Decoder, v *value.Value) error {
	var data []byte
	err := decodeBytes(decoder, &data)
	if err == nil && len(data) > 0 {
		*v, err = value.Decode(string(data))
	}
	return err
}

var getCodecOptions = sync.OnceValue(func() json.Options {
	return json.JoinOptions(
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true),
		json.WithMarshalers(json.JoinMarshalers(
			json.MarshalToFunc(encodeBytes),
			json.MarshalToFunc(func(e *jsontext.Encoder, v value.Value) error { return encodeBytes(e, []byte(v.Encoded())) }),
			json.MarshalToFunc(func(e *jsontext.Encoder, d time.Duration) error { return e.WriteToken(jsontext.Int(int64(d))) }),
		)),
		json.WithUnmarshalers(json.JoinUnmarshalers(
			json.UnmarshalFromFunc(decodeBytes),
			json.UnmarshalFromFunc(decodeValue),
			json.UnmarshalFromFunc(func(d *jsontext.Decoder, v *time.Duration) error { return json.UnmarshalDecode(d, (*int64)(v)) }),
		)),
	)
})

var compressors = sync.Pool{New: func() any {
	compressor, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true)) // these options are valid
	return compressor
}}

// Encode makes the object for a value.
func Encode[T any](name string, v *T) (Object, error) {
	var data bytes.Buffer
	compressor := compressors.Get().(*zstd.Encoder)
	defer compressors.Put(compressor)
	compressor.Reset(&data)
	err := errors.Join(json.MarshalWrite(compressor, envelope[T]{Format, name, v}, getCodecOptions()), compressor.Close())
	return Object{name, data.Bytes()}, err
}

// Save encodes a value and stores it.
func Save[T any](ctx context.Context, bucket Bucket, name string, v *T) error {
	object, err := Encode(name, v)
	if err != nil {
		return err
	}
	return bucket.Put(ctx, name, object.Data)
}

// Load reads a value that Encode or Save stored. Its error may wrap ErrNotFound, ErrCorrupt or ErrNewerFormat.
func Load[T any](ctx context.Context, bucket Bucket, name string) (*T, error) {
	data, err := readObject(ctx, bucket, name)
	if err != nil {
		return nil, err
	}
	var stored envelope[T]
	err = json.Unmarshal(data, &stored, getCodecOptions())
	switch {
	case stored.Format > Format:
		return nil, fmt.Errorf("%s: %w", name, ErrNewerFormat)
	case err != nil || stored.Name != name || stored.Value == nil:
		return nil, errors.Join(fmt.Errorf("%s: %w", name, ErrCorrupt), err)
	}
	return stored.Value, nil
}

// LoadFormat1 reads an object of release 0.2.0. T must have the Go field names of that release, which gob matches.
func LoadFormat1[T any](ctx context.Context, bucket Bucket, name string) (*T, error) {
	data, err := readObject(ctx, bucket, name)
	if err != nil {
		return nil, err
	}
	decoder, v, storedName := gob.NewDecoder(bytes.NewReader(data)), new(T), ""
	if err := errors.Join(decoder.Decode(&storedName), decoder.Decode(v)); err != nil || storedName != name {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, ErrCorrupt), err)
	}
	return v, nil
}

func readObject(ctx context.Context, bucket Bucket, name string) ([]byte, error) {
	compressed, err := bucket.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	decompressor, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(1<<30))
	if err != nil {
		return nil, err
	}
	defer decompressor.Close()
	data, err := decompressor.DecodeAll(compressed, nil)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, ErrCorrupt), err)
	}
	return data, nil
}
