package intl

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Lambda's image has no zone files

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// zone gives the zone that the timeZone option names, which is UTC when it is nil.
func (in *Intl) zone(option goja.Value) *time.Location {
	if option == nil {
		return time.UTC
	}
	name := option.String()
	return remembered(&in.zones, name, func() *time.Location {
		zone := findZone(name)
		if zone == nil {
			native.Throw(in.vm, "RangeError", "Invalid time zone specified: %s", name)
		}
		return zone
	})
}

// findZone gives nil for a name that is neither an offset nor in the IANA database.
func findZone(name string) *time.Location {
	switch strings.TrimPrefix(strings.ToUpper(name), "ETC/") {
	case "UTC", "UCT", "GMT", "GMT0", "GMT+0", "GMT-0", "UNIVERSAL", "ZULU":
		return time.UTC
	case "PST": // ICU keeps a few of Java's names
		name = "America/Los_Angeles"
	case "CST":
		name = "America/Chicago"
	case "IST":
		name = "Asia/Calcutta"
	case "JST":
		name = "Asia/Tokyo"
	case "LOCAL", "LOCALTIME", "POSIXRULES", "FACTORY":
		return nil // these would tell of the machine
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, name); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(t.Format("-07:00"), offset)
		}
	}
	// Go looks in the system's zone directory before its own copy, so only what could be a zone's name goes that far.
	const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-"
	if name == "" || len(name) > 40 || strings.Trim(name, allowed) != "" {
		return nil
	}
	for _, spelling := range []string{name, capitalized(name)} {
		if zone, err := time.LoadLocation(spelling); err == nil && spelling[0] <= 'Z' {
			return zone
		}
	}
	return nil
}

// capitalized turns america/new_york into America/New_York, since names match in any case.
func capitalized(name string) string {
	letters := []byte(strings.ToLower(name))
	for i, c := range letters {
		if 'a' <= c && (i == 0 || letters[i-1] == '/' || letters[i-1] == '_') {
			letters[i] = c - 'a' + 'A'
		}
	}
	return string(letters)
}

// zoneName writes the name of the format's zone at that time.
func (f *dateFormat) zoneName(t time.Time) string {
	abbreviation, offset := t.Zone()
	isLong := strings.HasPrefix(f.zoneStyle, "long")
	switch {
	case strings.HasSuffix(f.zoneStyle, "Offset"):
		return offsetName(offset, isLong)
	case f.zone == time.UTC && isLong:
		return "Coordinated Universal Time"
	case f.zone == time.UTC:
		return "UTC"
	case strings.ContainsAny(f.zone.String()[:1], "+-"):
		return offsetName(offset, isLong)
	}
	short, long := knownZone(abbreviation, offset, f.zone.String())
	if isLong && long == "" || slices.Contains(strings.Fields(oddlyNamedZones), path.Base(f.zone.String())) {
		f.in.refuse("The "+f.zoneStyle+" name of the time zone "+f.zone.String(), "timeZoneName: 'shortOffset' or 'longOffset'")
	}
	switch {
	case isLong:
		return long
	case short == "GMT" || slices.Contains(f.locale.ZoneNames, short):
		return short
	}
	return offsetName(offset, false)
}

func offsetName(seconds int, isLong bool) string {
	sign := "+"
	if seconds < 0 {
		sign, seconds = "-", -seconds
	}
	text := fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	text = strings.TrimSuffix(text, ":00")
	if !isLong {
		text = strings.TrimPrefix(strings.TrimSuffix(text, ":00"), "0")
	}
	return "GMT" + sign + text
}

// oddlyNamedZones are those whose names in CLDR do not follow from their abbreviations.
const oddlyNamedZones = "Adak Casablanca Casey Chihuahua Ciudad_Juarez Colombo Dawson El_Aaiun Eucla Guernsey Hermosillo " +
	"Isle_of_Man Jersey Lord_Howe Mazatlan Miquelon Troll Whitehorse"

// knownZone gives English names for what the IANA database abbreviates. The offset tells apart Chicago's CST from Shanghai's.
func knownZone(abbreviation string, offset int, zone string) (short, long string) {
	switch {
	case abbreviation == "+04" && (zone == "Asia/Dubai" || zone == "Asia/Muscat"):
		return "GST", "Gulf Standard Time"
	case abbreviation == "CST" && zone == "Asia/Taipei":
		return "", "Taiwan Standard Time"
	case abbreviation == "CST" && offset == 8*3600:
		return "", "China Standard Time"
	}
	for _, known := range knownZones {
		if known.short == abbreviation && known.hours*3600 == float64(offset) {
			return known.short, known.long
		}
	}
	return "", ""
}

var knownZones = [...]struct {
	short string
	hours float64
	long  string
}{
	{"HST", -10, "Hawaii-Aleutian Standard Time"}, {"HDT", -9, "Hawaii-Aleutian Daylight Time"},
	{"AKST", -9, "Alaska Standard Time"}, {"AKDT", -8, "Alaska Daylight Time"},
	{"PST", -8, "Pacific Standard Time"}, {"PDT", -7, "Pacific Daylight Time"},
	{"MST", -7, "Mountain Standard Time"}, {"MDT", -6, "Mountain Daylight Time"},
	{"CST", -6, "Central Standard Time"}, {"CDT", -5, "Central Daylight Time"},
	{"EST", -5, "Eastern Standard Time"}, {"EDT", -4, "Eastern Daylight Time"},
	{"AST", -4, "Atlantic Standard Time"}, {"ADT", -3, "Atlantic Daylight Time"},
	{"NST", -3.5, "Newfoundland Standard Time"}, {"NDT", -2.5, "Newfoundland Daylight Time"},
	{"GMT", 0, "Greenwich Mean Time"}, {"BST", 1, "British Summer Time"},
	{"WET", 0, "Western European Standard Time"}, {"WEST", 1, "Western European Summer Time"},
	{"CET", 1, "Central European Standard Time"}, {"CEST", 2, "Central European Summer Time"},
	{"EET", 2, "Eastern European Standard Time"}, {"EEST", 3, "Eastern European Summer Time"},
	{"IST", 5.5, "India Standard Time"},
	{"JST", 9, "Japan Standard Time"}, {"KST", 9, "Korean Standard Time"},
	{"AWST", 8, "Australian Western Standard Time"},
	{"ACST", 9.5, "Australian Central Standard Time"}, {"ACDT", 10.5, "Australian Central Daylight Time"},
	{"AEST", 10, "Australian Eastern Standard Time"}, {"AEDT", 11, "Australian Eastern Daylight Time"},
	{"NZST", 12, "New Zealand Standard Time"}, {"NZDT", 13, "New Zealand Daylight Time"},
}
