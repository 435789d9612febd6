package validate

import (
	"slices"
	"strings"
	"time"

	"github.com/codemode-lambda/codemode/shared/contract"
	"github.com/codemode-lambda/codemode/shared/value"
)

// A program's Date arrives as the text of its toJSON method.
const (
	javaScriptTimestampLayout = "2006-01-02T15:04:05.000Z"
	midnightSuffix            = "T00:00:00.000Z"
)

func isJavaScriptTimestamp(text string) bool {
	if len(text) != len(javaScriptTimestampLayout) {
		return false
	}
	_, err := time.Parse(javaScriptTimestampLayout, text)
	return err == nil
}

// ConvertDates replaces each Date at midnight UTC, as new Date('2026-03-01') is, with its day where the schema has
// format: date. Validation refuses any other Date there.
func (s *Shape) ConvertDates(v value.Value) value.Value {
	if v.Kind() == value.Bytes || !strings.Contains(v.Encoded(), midnightSuffix) {
		return v
	}
	switch v.Kind() {
	case value.Array:
		var items []value.Value
		for _, item := range v.Items() {
			items = append(items, s.Item().ConvertDates(item))
		}
		return value.NewArray(items...)
	case value.Object:
		var members []value.Member
		for key, member := range v.Members() {
			members = append(members, value.Member{Key: key, Value: s.Member(key).ConvertDates(member)})
		}
		return value.NewObject(members...)
	}
	if isJavaScriptTimestamp(v.Text()) && s.requiresDate(v) {
		return value.NewString(strings.TrimSuffix(v.Text(), midnightSuffix))
	}
	return v
}

// requiresDate is false where another branch, such as one with format: date-time, takes the timestamp as it is.
func (s *Shape) requiresDate(timestamp value.Value) bool {
	if s.ExpectsType(contract.TypeArray) && !s.ExpectsType(contract.TypeString) { // one item may stand for a list
		s = s.Item()
	}
	return slices.ContainsFunc(s.parts, func(r *rule) bool { return r.Format == "date" }) && !s.Accepts(timestamp)
}
