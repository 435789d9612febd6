// Package tracing validates the traceparent of W3C Trace Context, which codemode forwards and does not extend.
package tracing

import "strings"

// Header is the canonical name of the HTTP header, and MetaKey the key in an MCP request's _meta.
const Header, MetaKey = "Traceparent", "traceparent"

// Parent is a valid traceparent of version 00, or "" for none.
type Parent string

// ParseParent returns "" for an invalid value, which the specification says to ignore.
// A later version is read as version 00, and its additional fields are dropped.
func ParseParent(value string) Parent {
	if value == "" {
		return ""
	}
	fields := strings.SplitN(value, "-", 5)
	if len(fields) < 4 {
		return ""
	}
	version, traceID, parentID, flags := fields[0], fields[1], fields[2], fields[3]
	switch {
	case !isHex(version, 2), !isHex(traceID, 32), !isHex(parentID, 16), !isHex(flags, 2):
		return ""
	case version == "ff", version == "00" && len(fields) > 4, isZero(traceID), isZero(parentID):
		return ""
	}
	return Parent("00-" + traceID + "-" + parentID + "-" + flags)
}

// TraceID returns 32 hexadecimal digits, or "" for no parent.
func (p Parent) TraceID() string {
	_, rest, _ := strings.Cut(string(p), "-")
	traceID, _, _ := strings.Cut(rest, "-")
	return traceID
}

func isHex(field string, length int) bool {
	return len(field) == length && strings.Trim(field, "0123456789abcdef") == ""
}

func isZero(field string) bool { return strings.Trim(field, "0") == "" }
