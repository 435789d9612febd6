package contract

import "strings"

// NormalizeMediaType returns a media type in lower case, without its parameters.
func NormalizeMediaType(mediaType string) string {
	mediaType, _, _ = strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// IsJSON reports whether a body of this media type is one JSON value.
func IsJSON(mediaType string) bool {
	_, subtype, _ := strings.Cut(NormalizeMediaType(mediaType), "/")
	return subtype == "json" || subtype == "x-json" || strings.HasSuffix(subtype, "+json") || strings.HasPrefix(subtype, "x-amz-json-")
}

// IsJSONSequence reports whether a body of this media type is a sequence of JSON values: JSON Lines, or RFC 7464's.
func IsJSONSequence(mediaType string) bool {
	essence := NormalizeMediaType(mediaType)
	return strings.HasSuffix(essence, "jsonl") || strings.HasSuffix(essence, "ndjson") || strings.HasSuffix(essence, "json-seq")
}

// IsJSONPatch reports whether a body of this media type is a list of changes, as in RFC 6902.
func IsJSONPatch(mediaType string) bool {
	return NormalizeMediaType(mediaType) == "application/json-patch+json"
}

// IsMergePatch reports whether a body of this media type holds only what changes, with null for what is
// deleted: RFC 7396, and Kubernetes's strategic kind.
func IsMergePatch(mediaType string) bool {
	return strings.HasSuffix(NormalizeMediaType(mediaType), "merge-patch+json")
}
