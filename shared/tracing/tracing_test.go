package tracing

import (
	"regexp"
	"strings"
	"testing"
)

const (
	traceID     = "4bf92f3577b34da6a3ce929d0e0e4736"
	validFields = "-" + traceID + "-00f067aa0ba902b7-01"
	validParent = "00" + validFields
)

var parentCases = map[string]Parent{
	validParent:                   validParent,
	"01" + validFields:            validParent,
	"cc" + validFields + "-later": validParent,
	"":                            "",
	"ff" + validFields:            "",
	validParent + "-later":        "",
	validParent + "\r\nHost: a":   "",
	validParent[:54]:              "",
	strings.ToUpper(validParent):  "",

	validParent + "," + validParent:                          "",
	"00-" + strings.Repeat("0", 32) + "-00f067aa0ba902b7-01": "",
	"00-" + traceID + "-0000000000000000-01":                 "",
	"00-" + traceID + "-00f067a\n0ba902b7-01":                "",
}

func TestParseParent(t *testing.T) {
	for value, want := range parentCases {
		got := ParseParent(value)
		if got != want || (got.TraceID() == traceID) != (want != "") {
			t.Errorf("ParseParent(%q) = %q with trace ID %q, want %q", value, got, got.TraceID(), want)
		}
	}
}

func FuzzParseParent(f *testing.F) {
	for value := range parentCases {
		f.Add(value)
	}
	grammar := regexp.MustCompile(`^(00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2})?$`)
	f.Fuzz(func(t *testing.T, value string) {
		if got := ParseParent(value); !grammar.MatchString(string(got)) || ParseParent(string(got)) != got {
			t.Errorf("ParseParent(%q) = %q", value, got)
		}
	})
}
