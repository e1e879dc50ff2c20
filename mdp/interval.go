package mdp

import (
	"math"
	"math/big"
	"strconv"
)

// An Interval holds the real numbers from Lower to Upper, both included.
type Interval struct{ Lower, Upper float64 }

// Width returns Upper − Lower.
func (i Interval) Width() float64 { return i.Upper - i.Lower }

// Mid returns the midpoint, which is 0 for the whole line.
func (i Interval) Mid() float64 {
	if i.Lower == -i.Upper {
		return 0
	}
	return min(max(i.Lower/2+i.Upper/2, i.Lower), i.Upper)
}

// Estimate returns one number for the interval: zero if it contains zero, so that
// rounding noise is not shown as a gain, and else the midpoint.
func (i Interval) Estimate() float64 {
	if i.Contains(0) {
		return 0
	}
	return i.Mid()
}

// Contains reports whether x lies in the interval.
func (i Interval) Contains(x float64) bool { return i.Lower <= x && x <= i.Upper }

// Negated returns the interval of the negatives, without a negative zero.
func (i Interval) Negated() Interval { return Interval{0 - i.Upper, 0 - i.Lower} }

// Text returns the ends as decimals of at most so many significant digits,
// from 1 to 17, rounded outward so that the printed interval is still true.
func (i Interval) Text(digits int) (lower, upper string) {
	return decimalToward(i.Lower, digits, -1), decimalToward(i.Upper, digits, +1)
}

// String returns "[lower, upper]" with nine digits, rounded outward.
func (i Interval) String() string {
	lower, upper := i.Text(9)
	return "[" + lower + ", " + upper + "]"
}

// decimalToward returns a decimal on the given side of x, or x itself.
func decimalToward(x float64, digits, side int) string {
	digits = min(max(digits, 1), 17)
	if x == 0 || !isFinite(x) {
		return strconv.FormatFloat(x+0, 'g', -1, 64)
	}
	exact := new(big.Rat).SetFloat64(x)
	// Half a unit of the last digit is at least this share of x.
	step := math.Abs(x) * math.Pow10(-digits) / 2
	for y := x; ; y = math.Nextafter(y+float64(side)*step, math.Inf(side)) {
		text := strconv.FormatFloat(y, 'g', digits, 64)
		if printed, ok := new(big.Rat).SetString(text); !ok || printed.Cmp(exact) != -side {
			return text
		}
	}
}
