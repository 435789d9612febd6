package validate

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"strconv"
	"strings"

	"github.com/codemode-lambda/codemode/shared/value"
)

// decimal is the exact number sign × 0.digits × 10^point. It stays in that form, where big.Rat
// would spell out the billion digits of 1e999999999.
type decimal struct {
	sign   int
	digits string // no zero at either end
	point  int64
}

// maxExponent is where exponents stop growing, far beyond any bound in a contract.
const maxExponent = 1 << 60

// isNumeral reports whether text is a JSON number, but for leading zeros as in month=01.
func isNumeral(text string) bool {
	for len(text) > 1 && text[0] == '0' && '0' <= text[1] && text[1] <= '9' {
		text = text[1:]
	}
	return value.IsNumber(text)
}

func parseDecimal(numeral string) decimal {
	d := decimal{sign: 1}
	numeral, negative := strings.CutPrefix(numeral, "-")
	if negative {
		d.sign = -1
	}
	if e := strings.IndexAny(numeral, "eE"); e >= 0 {
		exponent, _ := strconv.ParseInt(numeral[e+1:], 10, 64) // out of range, it gives the nearest int64
		numeral, d.point = numeral[:e], max(-maxExponent, min(exponent, maxExponent))
	}
	whole, fraction, _ := strings.Cut(numeral, ".")
	significant := strings.TrimLeft(whole+fraction, "0")
	d.point += int64(len(significant) - len(fraction))
	if d.digits = strings.TrimRight(significant, "0"); d.digits == "" {
		return decimal{}
	}
	return d
}

// scale is the power of ten of the last digit.
func (d decimal) scale() int64 { return d.point - int64(len(d.digits)) }

func (d decimal) isInteger() bool { return d.scale() >= 0 }

func (d decimal) compare(other decimal) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	return d.sign * cmp.Or(cmp.Compare(d.point, other.point), strings.Compare(d.digits, other.digits))
}

func (d decimal) isMultipleOf(unit decimal) bool {
	if d.sign == 0 || unit.sign == 0 {
		return true
	}
	shift := d.scale() - unit.scale()
	if shift < 0 {
		return false
	}
	if unit.digits == "1" {
		return true
	}
	// The remainder is taken a few digits at a time: converting a long numeral whole is quadratic.
	var divisor, remainder, factor big.Int
	divisor.SetString(unit.digits, 10)
	shiftBy := func(places int64) {
		remainder.Mul(&remainder, factor.Exp(big.NewInt(10), big.NewInt(places), &divisor))
	}
	for rest := d.digits; rest != ""; {
		size := min(len(rest), 200)
		shiftBy(int64(size))
		factor.SetString(rest[:size], 10)
		remainder.Mod(remainder.Add(&remainder, &factor), &divisor)
		rest = rest[size:]
	}
	shiftBy(shift)
	return remainder.Mod(&remainder, &divisor).Sign() == 0
}

// appendScalar appends a form that only equal scalars share.
func appendScalar(dst []byte, kind value.Kind, text string) []byte {
	dst = append(dst, byte(kind))
	if kind == value.Number {
		d := parseDecimal(text)
		dst, text = binary.AppendVarint(append(dst, byte(d.sign)), d.point), d.digits
	}
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}
