// Package datetext reads dates as Date.parse does in Node.
//
// ECMA-262 fixes only the ISO form. Programs also rely on which other strings V8 takes and which it
// refuses, so a library that guesses formats, however well, would give different answers.
package datetext

import (
	"math"
	"slices"
	"strings"
	"time"
)

// Parse gives the milliseconds since 1970 that text names, or NaN. Text without a zone is UTC.
func Parse(text string) float64 {
	p := parser{rest: text}
	p.next()
	if first, ok := p.readISO(); !ok || !p.readLoose(first) {
		return math.NaN()
	}
	year, month, day, dayOK := p.calendarDay()
	clock, clockOK := p.timeOfDay()
	if !dayOK || !clockOK {
		return math.NaN()
	}
	offset := time.Duration(p.zoneSign) * (time.Duration(p.zoneHour)*time.Hour + time.Duration(p.zoneMinute)*time.Minute)
	instant := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Add(clock - offset)
	if year > 1e6 || math.Abs(float64(instant.UnixMilli())) > 8.64e15 {
		return math.NaN()
	}
	return float64(instant.UnixMilli())
}

// fields collects up to four numbers in the order they were written.
type fields struct {
	values [4]int
	count  int
}

func (f *fields) add(value, limit int) bool {
	if f.count >= limit {
		return false
	}
	f.values[f.count] = value
	f.count++
	return true
}

type parser struct {
	scanner
	day        fields // in an order that calendarDay works out
	isISO      bool
	namedMonth int
	clock      fields // hour, minute, second, millisecond
	halfDay    string // "am" or "pm"

	zoneSign, zoneHour, zoneMinute int // the sign is 0 until there is a zone
	awaitsZoneMinute               bool
}

// readISO reads as much as has the ISO form, and gives the first token that has not. After a "T" it is all or nothing.
func (p *parser) readISO() (token, bool) {
	switch first := p.next(); {
	case first.is("+-") && p.peek.isDigits(6):
		year := p.next().value
		if first.sign() < 0 && year == 0 {
			return first, true
		}
		p.day.add(first.sign()*year, 3)
	case first.isDigits(4):
		p.day.add(first.value, 3)
	default:
		return first, true
	}
	for _, limit := range []int{12, 31} {
		if !p.skip("-") {
			break
		}
		if !p.peek.isDigits(2) || p.peek.value < 1 || p.peek.value > limit {
			return p.next(), true
		}
		p.day.add(p.next().value, 3)
	}
	if p.peek.isWord("T") {
		p.next()
		if !p.readISOClock() || !p.readISOZone() || p.peek.kind != end {
			return token{}, false
		}
	}
	p.isISO = p.peek.kind == end
	return p.next(), true
}

func (p *parser) twoDigits(limit int) (int, bool) {
	t := p.next()
	return t.value, t.isDigits(2) && t.value <= limit
}

func (p *parser) readISOClock() bool {
	field := func(limit int) bool {
		value, ok := p.twoDigits(limit)
		return ok && p.clock.add(value, 4)
	}
	if !field(24) || !p.skip(":") || !field(59) {
		return false
	}
	if !p.skip(":") {
		return true
	}
	if !field(59) {
		return false
	}
	if !p.skip(".") {
		return true
	}
	fraction := p.next()
	pastMidnight := p.clock.values[0] == 24 && fraction.value > 0
	return fraction.kind == number && !pastMidnight && p.clock.add(fraction.milliseconds(), 4)
}

func (p *parser) readISOZone() (ok bool) {
	if p.peek.isWord("Z") {
		p.next()
		return true
	}
	if !p.peek.is("+-") {
		return true
	}
	p.zoneSign = p.next().sign()
	if p.peek.isDigits(4) {
		both := p.next().value
		p.zoneHour, p.zoneMinute = both/100, both%100
		return p.zoneHour <= 23 && p.zoneMinute <= 59
	}
	if p.zoneHour, ok = p.twoDigits(23); !ok || !p.skip(":") {
		return false
	}
	p.zoneMinute, ok = p.twoDigits(59)
	return ok
}

// readLoose reads the forms that predate the standard. Unknown words may only come before the first number.
func (p *parser) readLoose(t token) bool {
	sawNumber := p.day.count > 0
	for ok := true; t.kind != end; t = p.next() {
		zoneIsUTC := p.zoneSign != 0 && p.zoneHour == 0 && p.zoneMinute == 0 && !p.awaitsZoneMinute
		switch {
		case t.kind == number:
			ok, sawNumber = p.readNumber(t.value), true
		case t.kind == word:
			ok = p.readWord(strings.ToLower(t.text), sawNumber)
		case t.is("+-") && (zoneIsUTC || p.clock.count > 0):
			ok, sawNumber = p.readOffset(t.sign()), true
		case t.is("+-)"):
			ok = !sawNumber
		}
		if !ok {
			return false
		}
	}
	return true
}

func (p *parser) readNumber(n int) bool {
	fitsClock := (p.clock.count == 1 || p.clock.count == 2) && n < 60 || p.clock.count == 3 && n < 1000
	switch {
	case p.skip(":"):
		if p.skip(":") {
			return p.clock.count == 0 && p.clock.add(n, 4) && p.clock.add(0, 4)
		}
		p.skip(".")
		return p.clock.add(n, 4)
	case p.skip(".") && fitsClock:
		p.clock.add(n, 4)
		fraction := p.next()
		p.endClock(fraction.milliseconds())
		return fraction.kind == number
	case p.awaitsZoneMinute && n < 60:
		p.zoneMinute, p.awaitsZoneMinute = n, false
		return true
	case fitsClock:
		p.endClock(n)
		return p.peek.kind == end || p.peek.kind == space || p.peek.isWord("Z") || p.peek.is("+-")
	}
	p.skip("-")
	return p.day.add(n, 3)
}

func (p *parser) endClock(last int) {
	p.clock.add(last, 4)
	p.clock.count = 4
}

func (p *parser) readWord(text string, sawNumber bool) bool {
	months := []string{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}
	if month := slices.Index(months, text[:min(len(text), 3)]); month >= 0 {
		p.namedMonth = month + 1
		p.skip("-")
		return true
	}
	if (text == "am" || text == "pm") && p.clock.count > 0 {
		p.halfDay = text
		return true
	}
	if hours, ok := hoursBehindUTC(text); ok && sawNumber {
		p.zoneSign, p.zoneHour, p.zoneMinute, p.awaitsZoneMinute = -1, hours, 0, false
		return true
	}
	return !sawNumber && p.peek.kind != number
}

func hoursBehindUTC(zone string) (int, bool) {
	switch zone {
	case "z", "ut", "utc", "gmt":
		return 0, true
	case "edt":
		return 4, true
	case "est", "cdt":
		return 5, true
	case "cst", "mdt":
		return 6, true
	case "mst", "pdt":
		return 7, true
	case "pst":
		return 8, true
	}
	return 0, false
}

// readOffset reads what follows the sign in +2, +0200 or +02:00.
func (p *parser) readOffset(sign int) bool {
	var digits token
	if p.peek.kind == number {
		digits = p.next()
	}
	p.zoneSign, p.zoneHour, p.zoneMinute = sign, digits.value, 0
	if p.awaitsZoneMinute = p.peek.is(":"); p.awaitsZoneMinute {
		return digits.value < 1e5
	}
	if len(digits.text) > 2 {
		p.zoneHour, p.zoneMinute = digits.value/100, digits.value%100
	}
	return len(digits.text) >= 1 && len(digits.text) <= 4
}

// calendarDay decides which number is which: the year is first if that cannot be a day, and else last.
func (p *parser) calendarDay() (year, month, day int, ok bool) {
	n := p.day.values
	for i := p.day.count; i < 3; i++ {
		n[i] = 1
	}
	switch yearFirst := p.isISO || n[0] < 1 || n[0] > 31; {
	case p.namedMonth == 0 && yearFirst:
		year, month, day = n[0], n[1], n[2]
	case p.namedMonth == 0:
		month, day, year = n[0], n[1], n[2]
	case yearFirst:
		year, month, day = n[0], p.namedMonth, n[1]
	default:
		day, month, year = n[0], p.namedMonth, n[1]
	}
	if !p.isISO && 0 <= year && year < 50 {
		year += 2000
	} else if !p.isISO && 50 <= year && year < 100 {
		year += 1900
	}
	return year, month, day, p.day.count > 0 && 1 <= month && month <= 12 && 1 <= day && day <= 31
}

func (p *parser) timeOfDay() (time.Duration, bool) {
	hour, minute, second, millisecond := p.clock.values[0], p.clock.values[1], p.clock.values[2], p.clock.values[3]
	if p.halfDay != "" {
		if hour > 12 {
			return 0, false
		}
		hour %= 12
		if p.halfDay == "pm" {
			hour += 12
		}
	}
	clock := time.Duration(((hour*60+minute)*60+second)*1000+millisecond) * time.Millisecond
	return clock, hour < 24 && minute < 60 && second < 60 && millisecond < 1000 || p.clock.values == [4]int{24}
}
