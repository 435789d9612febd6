package intl

import (
	"slices"
	"strings"
)

// field is a piece of a date pattern: a letter repeated width times, or a literal if the letter is 0.
type field struct {
	letter  byte
	width   int
	literal string
	isLone  bool // it is all of its half of the pattern, where some languages spell it otherwise
}

// The widths of names. A shorter month is a number, and a shorter weekday is short.
const (
	shortName  = 3
	longName   = 4
	narrowName = 5
)

func parsePattern(pattern string) []field {
	var fields []field
	quoted := false
	for _, c := range pattern {
		next := field{literal: string(c)}
		if c == '\'' {
			quoted = !quoted
			continue
		} else if !quoted && strings.ContainsRune("yMdEhHmsSaz", c) {
			next = field{letter: byte(c), width: 1}
		}
		if last := len(fields) - 1; last >= 0 && fields[last].letter == next.letter {
			fields[last].width += next.width
			fields[last].literal += next.literal
		} else {
			fields = append(fields, next)
		}
	}
	return fields
}

// skeleton says which fields a date shows and how wide, in no order. 0 is for a field that is not shown.
type skeleton struct{ year, month, day, weekday, hour12, hour24, minute, second, zone int }

// width points to the width for a pattern letter. It is nil for a letter that comes with another, such as AM or PM.
func (s *skeleton) width(letter byte) *int {
	if i := strings.IndexByte(skeletonLetters, letter); i >= 0 {
		return [...]*int{&s.year, &s.month, &s.day, &s.weekday, &s.hour12, &s.hour24, &s.minute, &s.second, &s.zone}[i]
	}
	return nil
}

const skeletonLetters = "yMdEhHmsz"

func skeletonOf(pattern []field) (s skeleton) {
	for _, f := range pattern {
		if width := s.width(f.letter); width != nil {
			*width = f.width
		}
	}
	if s.weekday > 0 {
		s.weekday = max(s.weekday, shortName)
	}
	return s
}

func (s skeleton) dateOnly() skeleton {
	return skeleton{year: s.year, month: s.month, day: s.day, weekday: s.weekday}
}

func (s skeleton) timeOnly() skeleton {
	s.year, s.month, s.day, s.weekday = 0, 0, 0, 0
	return s
}

// distance says how unlike two skeletons are. They are not comparable if one has a field that the other lacks.
func (s skeleton) distance(other skeleton) (distance int, comparable bool) {
	for _, letter := range []byte(skeletonLetters) {
		a, b := *s.width(letter), *other.width(letter)
		if (a == 0) != (b == 0) || letter == 'M' && (a >= shortName) != (b >= shortName) {
			return 0, false
		}
		if a == narrowName {
			a = 1
		}
		distance += max(a-b, b-a)
	}
	return distance, true
}

// nearestPattern is the matching of UTS #35, "Matching Skeletons": take the locale's pattern with the
// same fields and the nearest widths, then set each width that the request and that skeleton disagree on.
func (l *locale) nearestPattern(requested skeleton) []field {
	var best []field
	var bestSkeleton skeleton
	bestDistance := 0
	lone := list{"y", "M", "MMM", "d", "E", "z"}
	// Of two that are equally near the first wins, unless the second has the very same skeleton.
	for _, entry := range slices.Concat(lone, l.DateStyles, l.TimeStyles, l.Dates, l.Times) {
		key, pattern, hasKey := strings.Cut(entry, "=")
		if !hasKey {
			pattern = key
		}
		offered := skeletonOf(parsePattern(key))
		if distance, ok := requested.distance(offered); ok && (best == nil || distance < bestDistance || offered == bestSkeleton) {
			best, bestSkeleton, bestDistance = parsePattern(pattern), offered, distance
		}
	}
	for i, f := range best {
		best[i].isLone = len(best) == 1
		width := requested.width(f.letter)
		isFixed := f.letter == 'm' || f.letter == 's' || f.letter == 'M' && (f.width >= shortName) != (requested.month >= shortName)
		if width != nil && !isFixed && *width != *bestSkeleton.width(f.letter) {
			best[i].width = *width
		}
	}
	return best
}

// pattern gives nil for a set of fields that the locale has no pattern for.
func (l *locale) pattern(requested skeleton) []field {
	if whole := l.nearestPattern(requested); whole != nil {
		return whole
	}
	date, clock := l.nearestPattern(requested.dateOnly()), l.nearestPattern(requested.timeOnly())
	if date == nil || clock == nil {
		return nil
	}
	style := shortStyle
	switch {
	case requested.month == longName && requested.weekday > 0:
		style = fullStyle
	case requested.month == longName:
		style = longStyle
	case requested.month == shortName:
		style = mediumStyle
	}
	return l.join(date, style, clock)
}

// The indexes of a locale's styles.
const (
	fullStyle = iota
	longStyle
	mediumStyle
	shortStyle
)

func (l *locale) join(date []field, dateStyle int, clock []field) []field {
	return slices.Concat(date, []field{{literal: l.Joins[dateStyle]}}, clock)
}
