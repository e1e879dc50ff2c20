package mdp

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/longrun-mdp/longrun/internal/accurate"
)

func TestIntervalTextRoundsOutwardAndNoFurther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		x, digits := math.Ldexp(random.NormFloat64(), random.IntN(600)-300), 1+random.IntN(17)
		lowerText, upperText := Interval{x, x}.Text(digits)
		lower, _ := new(big.Rat).SetString(lowerText)
		upper, _ := new(big.Rat).SetString(upperText)
		if lower.Cmp(accurate.Rat(x)) > 0 || upper.Cmp(accurate.Rat(x)) < 0 {
			t.Fatalf("[%s, %s] misses %v", lowerText, upperText, x)
		}
		if width, _ := upper.Sub(upper, lower).Float64(); width > math.Abs(x)*(math.Pow10(1-digits)+0x1p-50) {
			t.Fatalf("[%s, %s] is too wide for %v at %d digits", lowerText, upperText, x, digits)
		}
	}
}

func TestIntervalStringAtTheEdges(t *testing.T) {
	for want, i := range map[string]Interval{
		"[0, 0.5]":                {math.Copysign(0, -1), 0.5},
		"[0.1, 0.100000001]":      {0.1, 0.1},
		"[-Inf, +Inf]":            {math.Inf(-1), math.Inf(1)},
		"[1.79769313e+308, +Inf]": {math.MaxFloat64, math.MaxFloat64},
		"[0, 4.94065646e-324]":    {0, math.SmallestNonzeroFloat64},
	} {
		wantEqual(t, "text", i.String(), want)
	}
}

func TestIntervalMidIsInside(t *testing.T) {
	for i, want := range map[Interval]float64{
		{1, 2}:                             1.5,
		{math.MaxFloat64, math.MaxFloat64}: math.MaxFloat64,
		{5e-324, 5e-324}:                   5e-324,
		{math.Inf(-1), math.Inf(1)}:        0,
	} {
		wantEqual(t, "midpoint", i.Mid(), want)
		wantEqual(t, "contained", i.Contains(want), true)
	}
}

func TestIntervalNegatedHasNoNegativeZero(t *testing.T) {
	if i := (Interval{0, 2}).Negated(); i.Lower != -2 || i.Upper != 0 || math.Signbit(i.Upper) {
		t.Errorf("got %#v", i)
	}
}
