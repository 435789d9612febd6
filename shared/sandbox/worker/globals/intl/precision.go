package intl

import "github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"

// precision is how a number is rounded and padded.
type precision struct {
	minWhole                       int
	minFraction, maxFraction       int
	minSignificant, maxSignificant int  // unset unless they decide
	isCompact                      bool // whole numbers, but at least two digits
	roundingMode, trailingZeros    string
}

// readPrecision is SetNumberFormatDigitOptions of ECMA-402, given the style's own range of fraction digits.
func readPrecision(opts options, minFraction, maxFraction int, isCompact bool) precision {
	opts.only("roundingIncrement", "1")
	opts.only("roundingPriority", "auto")
	p := precision{
		minWhole:       max(opts.integer("minimumIntegerDigits", 1, 21), 1),
		minSignificant: opts.integer("minimumSignificantDigits", 1, 21),
		maxSignificant: opts.integer("maximumSignificantDigits", 1, 21),
		roundingMode:   opts.choice("roundingMode", "halfExpand", "ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfTrunc", "halfEven"),
		trailingZeros:  opts.choice("trailingZeroDisplay", "auto", "stripIfInteger"),
	}
	if p.minSignificant != unset || p.maxSignificant != unset {
		p.minSignificant = max(p.minSignificant, 1)
		if p.maxSignificant == unset {
			p.maxSignificant = 21
		}
		if p.minSignificant > p.maxSignificant {
			native.Throw(opts.in.vm, "RangeError", "maximumSignificantDigits value is out of range.")
		}
		return p
	}
	switch minimum, maximum := opts.integer("minimumFractionDigits", 0, 100), opts.integer("maximumFractionDigits", 0, 100); {
	case minimum == unset && maximum == unset && isCompact:
		p.isCompact = true
	case minimum == unset && maximum == unset:
		p.minFraction, p.maxFraction = minFraction, maxFraction
	case minimum == unset:
		p.minFraction, p.maxFraction = min(minFraction, maximum), maximum
	case maximum == unset:
		p.minFraction, p.maxFraction = minimum, max(maxFraction, minimum)
	case minimum <= maximum:
		p.minFraction, p.maxFraction = minimum, maximum
	default:
		native.Throw(opts.in.vm, "RangeError", "maximumFractionDigits value is out of range.")
	}
	return p
}

func (p precision) round(d decimal) decimal {
	switch {
	case p.isCompact:
		return d.rounded(max(2-d.point, 0), p.roundingMode)
	case p.maxSignificant != unset:
		return d.rounded(p.maxSignificant-d.point, p.roundingMode)
	}
	return d.rounded(p.maxFraction, p.roundingMode)
}

// digits gives what is written before and after the point of a rounded number.
func (p precision) digits(d decimal) (whole, fraction string) {
	minFraction := p.minFraction
	if p.minSignificant != unset {
		minFraction = p.minSignificant - d.magnitude()
	}
	if p.trailingZeros == "stripIfInteger" && (d.digits == "" || len(d.digits) <= d.point) {
		minFraction = 0
	}
	return d.split(p.minWhole, minFraction)
}

func (p precision) settings() []setting {
	settings := []setting{{"minimumIntegerDigits", p.minWhole}}
	if p.maxSignificant == unset {
		settings = append(settings, setting{"minimumFractionDigits", p.minFraction}, setting{"maximumFractionDigits", p.maxFraction})
	}
	if p.isCompact {
		p.minSignificant, p.maxSignificant = 1, 2
	}
	if p.maxSignificant != unset {
		settings = append(settings, setting{"minimumSignificantDigits", p.minSignificant}, setting{"maximumSignificantDigits", p.maxSignificant})
	}
	return settings
}

func (p precision) roundingSettings() []setting {
	priority := "auto"
	if p.isCompact {
		priority = "morePrecision"
	}
	return []setting{{"roundingIncrement", 1}, {"roundingMode", p.roundingMode}, {"roundingPriority", priority}, {"trailingZeroDisplay", p.trailingZeros}}
}
