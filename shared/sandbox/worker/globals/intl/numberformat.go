package intl

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dop251/goja"
)

type numberFormat struct {
	localeName string
	locale     *locale
	precision

	style                    string
	currency                 currency
	unit, unitDisplay        string
	notation, compactDisplay string
	signDisplay              string
	grouping                 string // "auto", "always", "min2", or "" for none
}

func (in *Intl) initNumberFormat(instance *goja.Object, locales goja.Value, opts options) {
	f := in.newNumberFormat(locales, opts)
	in.addFormat(instance, func(call goja.FunctionCall) parts { return f.parts(in.decimalOf(call.Argument(0))) })
	in.addResolvedOptions(instance, f.settings)
}

func (in *Intl) newNumberFormat(locales goja.Value, opts options) *numberFormat {
	opts.only("numberingSystem", "latn")
	f := &numberFormat{
		style:          opts.choice("style", "decimal", "percent", "currency", "unit"),
		notation:       cmp.Or(opts.only("notation", "standard", "compact"), "standard"),
		compactDisplay: opts.choice("compactDisplay", "short", "long"),
		signDisplay:    opts.choice("signDisplay", "auto", "never", "always", "exceptZero", "negative"),
	}
	f.localeName, f.locale = in.locale(locales)
	f.currency = readCurrency(opts, f.style == "currency")
	f.readGrouping(opts)

	isCompact := f.notation == "compact"
	minFraction, maxFraction := 0, 3
	switch f.style {
	case "percent":
		maxFraction = 0
	case "currency":
		f.checkCurrency(in)
		if !isCompact {
			minFraction, maxFraction = f.currency.fractionDigits(), f.currency.fractionDigits()
		}
	case "unit":
		f.readUnit(opts)
	}
	f.precision = readPrecision(opts, minFraction, maxFraction, isCompact)
	in.needs(!isCompact || f.locale.Compact != nil, "Compact notation", f.localeName)
	if isCompact && (f.style == "percent" || f.style == "currency" && f.currency.sign == "accounting") {
		in.refuse("Compact notation for percentages and in accounting", "")
	}
	return f
}

func (f *numberFormat) readGrouping(opts options) {
	f.grouping = "auto"
	if f.notation == "compact" {
		f.grouping = "min2"
	}
	switch value := opts.get("useGrouping"); {
	case value == nil:
	case !value.ToBoolean():
		f.grouping = ""
	case value.StrictEquals(opts.in.vm.ToValue(true)):
		f.grouping = "always"
	case value.String() != "true" && value.String() != "false":
		f.grouping = opts.choice("useGrouping", "auto", "always", "min2")
	}
}

func (f *numberFormat) checkCurrency(in *Intl) {
	if f.currency.symbol(f.locale) == "" {
		in.refuse("The option currencyDisplay: "+f.currency.display+" for "+f.currency.code, "symbol or code")
	}
	in.needs(f.currency.sign != "accounting" || f.locale.MoneyOwed != "", "The option currencySign: accounting", f.localeName)
}

func (f *numberFormat) readUnit(opts options) {
	unit := opts.get("unit")
	if unit == nil {
		panic(opts.in.vm.NewTypeError("Unit is required with unit style."))
	}
	f.unit, f.unitDisplay = unit.String(), opts.choice("unitDisplay", "short", "narrow", "long")
	opts.in.needs(f.locale.Units != nil, "The unit style", f.localeName)
	if f.locale.Units[f.unit] == nil {
		opts.only("unit", slices.Sorted(maps.Keys(f.locale.Units))...)
	}
}

func (f *numberFormat) parts(d decimal) parts {
	if f.style == "percent" {
		d.point += 2
	}
	d, thousands := f.scale(d)
	number := f.numberParts(d)
	if thousands > 0 && f.compactDisplay == "long" && f.style != "currency" {
		number.add("literal", " ")
		number.add("compact", []string{"thousand", "million", "billion", "trillion"}[thousands-1])
	} else if thousands > 0 {
		number.add("compact", f.locale.Compact[thousands-1])
	}

	sign, pattern := f.sign(d), "-#"
	switch {
	case f.style == "percent":
		pattern = f.locale.Percent
	case f.style == "currency" && f.currency.sign == "accounting" && sign.kind == "minusSign":
		pattern = f.locale.MoneyOwed
	case f.style == "currency":
		pattern = f.locale.Money
	}
	result := f.fill(pattern, sign, number)
	if f.style == "unit" {
		isOne := len(number) == 1 && strings.TrimLeft(number[0].text, "0") == "1"
		return f.withUnit(result, isOne)
	}
	return result
}

// scale rounds a number, in compact notation after dividing it by a power of a thousand.
func (f *numberFormat) scale(d decimal) (scaled decimal, thousands int) {
	if f.notation != "compact" || d.digits == "" {
		return f.round(d), 0
	}
	maxIndex := len(f.locale.Compact)
	thousands = min(max(d.point-1, 0)/3, maxIndex)
	d.point -= 3 * thousands
	if scaled = f.round(d); scaled.point > 3 && thousands < maxIndex { // 999.9K has become 1000K
		d.point -= 3
		return f.round(d), thousands + 1
	}
	return scaled, thousands
}

func (f *numberFormat) numberParts(d decimal) parts {
	switch d.special {
	case "nan":
		return parts{{kind: "nan", text: "NaN"}}
	case "infinity":
		return parts{{kind: "infinity", text: "∞"}}
	}
	whole, fraction := f.digits(d)
	result := make(parts, 0, 8)
	if f.isGrouped(len(whole)) {
		size := 3
		if f.locale.GroupsByTwo {
			size = 2
		}
		for len(whole) > 3 {
			first := (len(whole)-4)%size + 1
			result.add("integer", whole[:first])
			result.add("group", f.locale.Group)
			whole = whole[first:]
		}
	}
	result.add("integer", whole)
	if fraction != "" {
		result.add("decimal", f.locale.Decimal)
		result.add("fraction", fraction)
	}
	return result
}

func (f *numberFormat) isGrouped(digits int) bool {
	switch f.grouping {
	case "auto":
		return digits >= 3+f.locale.MinGrouping
	case "min2":
		return digits >= 3+2
	}
	return f.grouping == "always"
}

// sign gives a part without text for a number that shows none.
func (f *numberFormat) sign(d decimal) part {
	hidesZero := f.signDisplay == "exceptZero" || f.signDisplay == "negative"
	switch {
	case f.signDisplay == "never" || hidesZero && d.isZero():
	case d.negative:
		return part{kind: "minusSign", text: f.locale.Minus}
	case f.signDisplay == "always" || f.signDisplay == "exceptZero":
		return part{kind: "plusSign", text: "+"}
	}
	return part{}
}

// fill puts the sign for "-" in a pattern, the number for "#" and the currency for "¤".
func (f *numberFormat) fill(pattern string, sign part, number parts) parts {
	result := make(parts, 0, len(number)+3)
	for i, c := range pattern {
		switch c {
		case '-':
			result.add(sign.kind, sign.text)
		case '#':
			result = append(result, number...)
		case '%':
			result.add("percentSign", "%")
		case '¤':
			symbol := f.currency.symbol(f.locale)
			result.add("currency", symbol)
			// A symbol that ends in a letter is kept apart from the digits.
			if last, _ := utf8.DecodeLastRuneInString(symbol); !unicode.IsSymbol(last) && strings.HasPrefix(pattern[i:], "¤#") && number[0].kind == "integer" {
				result.add("literal", "\u00a0")
			}
		default:
			result.add("literal", string(c))
		}
	}
	return result
}

func (f *numberFormat) withUnit(number parts, isOne bool) parts {
	form := slices.Index([]string{"short", "narrow", "long"}, f.unitDisplay)
	if f.unitDisplay == "long" && !isOne {
		form++
	}
	name, isSpaced := strings.CutPrefix(strings.TrimPrefix(f.locale.Units[f.unit][form], "#"), " ")
	if isSpaced {
		number.add("literal", " ")
	}
	number.add("unit", name)
	return number
}

func (f *numberFormat) settings() []setting {
	settings := []setting{{"locale", f.localeName}, {"numberingSystem", "latn"}, {"style", f.style}, {"unit", f.unit}, {"unitDisplay", f.unitDisplay}}
	if f.style == "currency" {
		settings = append(settings, []setting{{"currency", f.currency.code}, {"currencyDisplay", f.currency.display}, {"currencySign", f.currency.sign}}...)
	}
	grouping := setting{"useGrouping", f.grouping}
	if f.grouping == "" {
		grouping.value = false
	}
	settings = append(append(settings, f.precision.settings()...), grouping, setting{"notation", f.notation})
	if f.notation == "compact" {
		settings = append(settings, setting{"compactDisplay", f.compactDisplay})
	}
	return append(append(settings, setting{"signDisplay", f.signDisplay}), f.roundingSettings()...)
}
