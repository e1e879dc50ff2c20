package check

// Interval arithmetic that rounds outward, and only where rounding took place.

import (
	"math"
	"math/big"

	"github.com/longrun-mdp/longrun/internal/accurate"
	"github.com/longrun-mdp/longrun/mdp"
)

func point(x float64) mdp.Interval { return mdp.Interval{Lower: x, Upper: x} }

// Add encloses a + b.
func Add(a, b mdp.Interval) mdp.Interval {
	return mdp.Interval{Lower: 0 - addUp(-a.Lower, -b.Lower), Upper: addUp(a.Upper, b.Upper)}
}

func addUp(a, b float64) float64 {
	sum, rest := accurate.TwoSum(a, b)
	switch {
	case math.IsNaN(sum):
		return math.Inf(1)
	case rest <= 0:
		return sum
	}
	return math.Nextafter(sum, math.Inf(1))
}

// padded encloses a result whose relative error is below 2^-50, or that underflowed.
func padded(x float64) mdp.Interval {
	if math.IsInf(x, 0) {
		return everything
	}
	slack := math.Abs(x)*0x1p-49 + 0x1p-1020
	return mdp.Interval{Lower: x - slack, Upper: x + slack}
}

// around encloses a fraction, and keeps its sign. Nil stands for any number.
func around(x *big.Rat) mdp.Interval {
	if x == nil {
		return everything
	}
	nearest, exact := x.Float64()
	switch {
	case exact:
		return point(nearest)
	case x.Sign() > 0:
		return mdp.Interval{Lower: math.Nextafter(nearest, 0), Upper: math.Nextafter(nearest, math.Inf(1))}
	}
	return mdp.Interval{Lower: math.Nextafter(nearest, math.Inf(-1)), Upper: math.Nextafter(nearest, 0)}
}

// Average encloses the expectation of a quantity over a start distribution.
func Average(start []mdp.Start, from func(state int) mdp.Interval) mdp.Interval {
	n := len(start)
	weight, lower, upper := make([]float64, n), make([]float64, n), make([]float64, n)
	hull := from(start[0].State)
	for i, s := range start {
		bounds := from(s.State)
		weight[i], lower[i], upper[i] = s.Probability, bounds.Lower, bounds.Upper
		hull = Join(hull, bounds)
	}
	if !(hull.Width() <= math.MaxFloat64) {
		return hull
	}
	return Meet(hull, mdp.Interval{
		Lower: padded(accurate.Mean(weight, lower)).Lower,
		Upper: padded(accurate.Mean(weight, upper)).Upper,
	})
}

// Join returns the least interval that holds both.
func Join(a, b mdp.Interval) mdp.Interval {
	return mdp.Interval{Lower: min(a.Lower, b.Lower), Upper: max(a.Upper, b.Upper)}
}

// Meet returns what two true intervals for one number have in common.
func Meet(a, b mdp.Interval) mdp.Interval {
	return mdp.Interval{Lower: max(a.Lower, b.Lower), Upper: min(a.Upper, b.Upper)}
}
