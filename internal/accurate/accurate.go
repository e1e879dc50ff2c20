// Package accurate holds sums that keep their digits under cancellation.
package accurate

import (
	"math"
	"math/big"
)

// TwoSum returns a+b rounded, and the error of that rounding, exactly.
func TwoSum(a, b float64) (sum, rest float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}

// Rat returns the finite number x as a fraction.
func Rat(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }

// Rats returns finite numbers as fractions.
func Rats(values []float64) []*big.Rat {
	rats := make([]*big.Rat, len(values))
	for i, x := range values {
		rats[i] = Rat(x)
	}
	return rats
}

// Normalise divides weights by their sum, which is positive, and returns them.
func Normalise(weights []*big.Rat) []*big.Rat {
	sum := new(big.Rat)
	for _, w := range weights {
		sum.Add(sum, w)
	}
	for _, w := range weights {
		w.Quo(w, sum)
	}
	return weights
}

// Dot returns base + Σ weight·value with a relative error below 2^-52, unless
// the result underflows. All arguments are finite.
func Dot(base float64, weight, value []float64) float64 {
	sum, rest, size := base, 0.0, math.Abs(base)
	for k, w := range weight {
		product := float64(w * value[k])
		var lost float64
		sum, lost = TwoSum(sum, product)
		rest += lost + math.FMA(w, value[k], -product)
		size += math.Abs(product)
	}
	// Ogita, Rump and Oishi's Dot2 errs by u·|sum| + (n·u)²·size, u = 2^-53.
	terms := float64(len(weight) + 2)
	if sum += rest; size == 0 || math.Abs(sum) > size*terms*terms*0x1p-50 {
		return sum
	}
	exact := Rat(base)
	for k, w := range weight {
		product := Rat(w)
		exact.Add(exact, product.Mul(product, Rat(value[k])))
	}
	sum, _ = exact.Float64()
	return sum
}

// Sum returns the sum of non-negative numbers with a relative error below 2^-52.
func Sum(values []float64) float64 {
	var sum, rest float64
	for _, v := range values {
		var lost float64
		sum, lost = TwoSum(sum, v)
		rest += lost
	}
	return sum + rest
}

// Mean returns Σ weight·value / Σ weight with a relative error below 2^-50,
// and exactly the common value when there is only one. Weights are positive.
func Mean(weight, value []float64) float64 {
	for _, v := range value {
		if v != value[0] {
			return Dot(0, weight, value) / Sum(weight)
		}
	}
	return value[0]
}
