package intl

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// dateHalves is a set of the two halves of a timestamp.
type dateHalves int

const (
	dateHalf dateHalves = 1 << iota
	timeHalf
)

// dateRequest is all that a pattern depends on.
type dateRequest struct {
	locale               *locale
	fields               skeleton
	dateStyle, timeStyle string
	hourCycle            string
}

type dateFormat struct {
	dateRequest
	in             *Intl
	localeName     string
	pattern        []field
	fractionDigits int
	zone           *time.Location
	zoneStyle      string
}

func (in *Intl) initDateFormat(instance *goja.Object, locales goja.Value, opts options) {
	f := in.newDateFormat(locales, opts, dateHalf|timeHalf, dateHalf)
	in.addFormat(instance, func(call goja.FunctionCall) parts {
		if goja.IsUndefined(call.Argument(0)) {
			return f.parts(in.vm.ToValue(in.now().UnixMilli()))
		}
		return f.parts(call.Argument(0))
	})
	in.addResolvedOptions(instance, f.settings)
}

// newDateFormat is CreateDateTimeFormat of ECMA-402: if the options show nothing of the required halves, the default ones are added.
func (in *Intl) newDateFormat(locales goja.Value, opts options, required, defaults dateHalves) *dateFormat {
	f := &dateFormat{in: in}
	f.localeName, f.locale = in.locale(locales)
	opts.only("calendar", "gregory")
	opts.only("numberingSystem", "latn")
	opts.only("era")
	opts.only("dayPeriod")
	f.zone = in.zone(opts.get("timeZone"))
	f.readHourCycle(opts)
	f.readFields(opts)
	f.dateStyle = opts.choice("dateStyle", "", "full", "long", "medium", "short")
	f.timeStyle = opts.choice("timeStyle", "", "full", "long", "medium", "short")
	switch {
	case f.dateStyle == "" && f.timeStyle == "":
		f.addDefaults(required, defaults)
	case f.fields != skeleton{} || f.fractionDigits != unset:
		panic(in.vm.NewTypeError("Can't set options for single fields when dateStyle or timeStyle is used"))
	case required == dateHalf && f.timeStyle != "":
		panic(in.vm.NewTypeError("Invalid option : timeStyle"))
	case required == timeHalf && f.dateStyle != "":
		panic(in.vm.NewTypeError("Invalid option : dateStyle"))
	case f.timeStyle == "full":
		f.zoneStyle = "long"
	case f.timeStyle == "long":
		f.zoneStyle = "short"
	}
	if f.zoneStyle == "longOffset" && f.fields.hour24 == 1 && f.fields.second > 0 && f.locale.HourCycle == "h23" {
		// Whether ICU pads this hour hangs on finer distances than skeletons have here.
		in.refuse("timeZoneName: longOffset with a numeric hour in the locale "+f.localeName, "hour: '2-digit'")
	}
	in.needs(f.locale.ZoneNames != nil || f.zoneStyle == "" || f.zoneStyle == "short" && f.zone == time.UTC, "A time zone's name", f.localeName)
	f.pattern = remembered(&in.patterns, f.dateRequest, f.findPattern)
	if f.pattern == nil || f.fractionDigits != unset && (f.fields.minute == 0 || f.fields.second == 0) {
		in.refuse("This set of date and time fields", "neighbouring fields, such as year, month and day")
	}
	return f
}

func (f *dateFormat) readHourCycle(opts options) {
	f.hourCycle = cmp.Or(opts.only("hourCycle", "h12", "h23"), f.locale.HourCycle)
	if opts.flag("hour12") {
		f.hourCycle = f.locale.HourCycle12
	} else if opts.get("hour12") != nil {
		f.hourCycle = "h23"
	}
}

func isTwelveHour(cycle string) bool { return cycle == "h11" || cycle == "h12" }

// widthNames are the values of the field options, by the width that they stand for.
var widthNames = [...]string{"", "numeric", "2-digit", "short", "long", "narrow"}

func (f *dateFormat) readFields(opts options) {
	width := func(name string, allowed ...string) int {
		return slices.Index(widthNames[:], opts.choice(name, allowed...))
	}
	number := func(name string) int { return width(name, widthNames[:shortName]...) }
	f.fields = skeleton{
		year: number("year"), month: width("month", widthNames[:]...), day: number("day"),
		weekday: width("weekday", "", "short", "long", "narrow"), minute: number("minute"), second: number("second"),
	}
	f.setHour(&f.fields, number("hour"))
	f.in.needs(f.locale.HasInitials || f.fields.month != narrowName && f.fields.weekday != narrowName, "A narrow month or weekday", f.localeName)
	f.fractionDigits = opts.integer("fractionalSecondDigits", 1, 3)
	switch f.zoneStyle = opts.only("timeZoneName", "short", "long", "shortOffset", "longOffset"); f.zoneStyle {
	case "short", "shortOffset":
		f.fields.zone = 1
	case "long", "longOffset":
		f.fields.zone = longName
	}
}

func (f *dateFormat) setHour(fields *skeleton, width int) {
	fields.hour12, fields.hour24 = 0, width
	if isTwelveHour(f.hourCycle) {
		fields.hour12, fields.hour24 = width, 0
	}
}

func (f *dateFormat) addDefaults(required, defaults dateHalves) {
	hasDate := f.fields.dateOnly() != skeleton{}
	hasTime := f.fields.timeOnly() != skeleton{zone: f.fields.zone} || f.fractionDigits != unset
	if required&dateHalf != 0 && hasDate || required&timeHalf != 0 && hasTime {
		return
	}
	if defaults&dateHalf != 0 {
		f.fields.year, f.fields.month, f.fields.day = 1, 1, 1
	}
	if defaults&timeHalf != 0 {
		if isTwelveHour(f.hourCycle) {
			f.hourCycle = f.locale.HourCycle12 // V8 keeps only the kind of clock for an hour that was not asked for
		}
		f.setHour(&f.fields, 1)
		f.fields.minute, f.fields.second = 1, 1
	}
}

func (f *dateFormat) findPattern() []field {
	styles := []string{"full", "long", "medium", "short"}
	dateStyle, timeStyle := slices.Index(styles, f.dateStyle), slices.Index(styles, f.timeStyle)
	switch {
	case dateStyle < 0 && timeStyle < 0:
		return f.locale.pattern(f.fields)
	case timeStyle < 0:
		return parsePattern(f.locale.DateStyles[dateStyle])
	}
	pattern := parsePattern(f.locale.TimeStyles[timeStyle])
	if dateStyle >= 0 {
		pattern = f.locale.join(parsePattern(f.locale.DateStyles[dateStyle]), dateStyle, pattern)
	}
	if f.hourCycle == f.locale.HourCycle {
		return pattern
	}
	// For another hour cycle, V8 asks anew for the style's fields.
	fields := skeletonOf(pattern)
	f.setHour(&fields, fields.hour12+fields.hour24)
	return f.locale.pattern(fields)
}

func (f *dateFormat) settings() []setting {
	settings := []setting{{"locale", f.localeName}, {"calendar", "gregory"}, {"numberingSystem", "latn"}, {"timeZone", f.zone.String()}}
	shown := skeletonOf(f.pattern)
	hour := shown.hour12 + shown.hour24
	if hour > 0 {
		settings = append(settings, setting{"hourCycle", f.hourCycle}, setting{"hour12", isTwelveHour(f.hourCycle)})
	}
	if f.dateStyle != "" || f.timeStyle != "" {
		return append(settings, setting{"dateStyle", f.dateStyle}, setting{"timeStyle", f.timeStyle})
	}
	settings = append(settings, []setting{
		{"weekday", widthNames[shown.weekday]}, {"year", widthNames[shown.year]}, {"month", widthNames[shown.month]}, {"day", widthNames[shown.day]},
		{"hour", widthNames[hour]}, {"minute", widthNames[shown.minute]}, {"second", widthNames[shown.second]},
	}...)
	if f.fractionDigits != unset {
		settings = append(settings, setting{"fractionalSecondDigits", f.fractionDigits})
	}
	return append(settings, setting{"timeZoneName", f.zoneStyle})
}

// parts formats a Date, or a number of milliseconds.
func (f *dateFormat) parts(instant goja.Value) parts {
	milliseconds := instant.ToFloat()
	if inRange := math.Abs(milliseconds) <= 8.64e15; !inRange {
		native.Throw(f.in.vm, "RangeError", "Invalid time value")
	}
	t := time.UnixMilli(int64(milliseconds)).In(f.zone)
	result := make(parts, 0, len(f.pattern))
	for _, piece := range f.pattern {
		kind, text := f.fieldText(piece, t)
		if last := len(result) - 1; last >= 0 && kind == "literal" && result[last].kind == kind {
			result[last].text += text
			continue
		}
		result.add(kind, text)
		if piece.letter == 's' && f.fractionDigits != unset {
			result.add("literal", f.locale.Decimal)
			result.add("fractionalSecond", padded(t.Nanosecond()/1e6, 3)[:f.fractionDigits])
		}
	}
	return result
}

func (f *dateFormat) fieldText(piece field, t time.Time) (kind, text string) {
	l := f.locale
	switch piece.letter {
	case 'y':
		year := max(t.Year(), 1-t.Year()) // counted backwards before the common era
		if piece.width == 2 {
			year %= 100
		}
		return "year", padded(year, piece.width)
	case 'M':
		if piece.width < shortName {
			return "month", padded(int(t.Month()), piece.width)
		}
		return "month", piece.name(int(t.Month())-1, l.Months, l.ShortMonths, l.LoneShortMonths)
	case 'd':
		return "day", padded(t.Day(), piece.width)
	case 'E':
		return "weekday", piece.name(int(t.Weekday()), l.Weekdays, l.ShortWeekdays, l.LoneShortWeekdays)
	case 'h', 'H':
		return "hour", padded(hourOnClock(t.Hour(), f.hourCycle), piece.width)
	case 'm':
		return "minute", padded(t.Minute(), piece.width)
	case 's':
		return "second", padded(t.Second(), piece.width)
	case 'a':
		return "dayPeriod", l.HalfDays[t.Hour()/12]
	case 'z':
		return "timeZoneName", f.zoneName(t)
	}
	return "literal", piece.literal
}

func (f field) name(index int, long, short, loneShort list) string {
	switch {
	case f.width == longName:
		return long[index]
	case f.width == narrowName:
		return strings.ToUpper(long[index][:1])
	case f.isLone && loneShort != nil:
		return loneShort[index]
	}
	return short[index]
}

func hourOnClock(hour int, cycle string) int {
	switch cycle {
	case "h11":
		return hour % 12
	case "h12":
		return (hour+11)%12 + 1
	}
	return hour
}

func padded(n, width int) string {
	digits := strconv.Itoa(n)
	return strings.Repeat("0", max(width-len(digits), 0)) + digits
}
