package iterate

// The bounds' formulas, written to keep their digits when γ is 1e-100.

import "math"

// A Bound is an upper bound on a gap. Value is +Inf where the formula divides by
// zero, and NaN where its premise fails or a term could not be measured.
type Bound struct {
	Value float64
	// Vacuous is true if the range of the rewards already says as much.
	Vacuous bool
}

func newBound(value, trivial float64) Bound {
	return Bound{value, !(value <= trivial)}
}

// decay is (1−γ)^k.
func decay(gamma float64, k int) float64 {
	if k == 0 {
		return 1
	}
	return math.Exp(float64(k) * math.Log1p(-gamma))
}

// over is x/γ, and zero for no error at all.
func over(x, gamma float64) float64 {
	if x == 0 {
		return 0
	}
	return x / gamma
}

// limitBound is Corollary 3.4, and the lasting part of Corollaries 4.3 to 4.5.
func limitBound(gamma, eps, delta float64) float64 {
	if gamma == 0 {
		return math.Inf(1)
	}
	return ((1+gamma)*eps + 2*delta) / gamma
}

// softmaxLoss is W((m−1)/e), with Lambert's W: the most that a softmax of m
// values at β = 1 falls short of their maximum.
func softmaxLoss(actions int) float64 {
	x := float64(actions-1) / math.E
	w := math.Log1p(x)
	for range 8 {
		w -= (w - x*math.Exp(-w)) / (1 + w)
	}
	return w
}

// Schedule returns the round length τ = (K·c5/(2·c0))^(2/3) for a run of K steps,
// and β = √τ for mirror descent. If either constant is not positive and finite,
// c5/(2·c0) is taken as 1. Divide β by the range of the rewards to make it
// independent of their unit.
//
// The paper derives a regret of order K^(2/3) for it. That is no guarantee, since
// its constants γ_Q, ω and C change with β.
func Schedule(steps int64, c0, c5 float64) (tau int64, beta float64) {
	ratio := c5 / (2 * c0)
	if !(c0 > 0 && ratio > 0) || math.IsInf(ratio, 0) {
		ratio = 1
	}
	root := math.Cbrt(float64(steps) * ratio)
	tau = int64(max(1, min(math.Round(root*root), float64(steps), 1<<62)))
	return tau, math.Sqrt(float64(tau))
}

// DiscountedLimit is Theorem 2.1: the lasting loss of discounted value.
func DiscountedLimit(discount, eps, delta float64) float64 {
	return (eps + 2*discount*delta) / ((1 - discount) * (1 - discount))
}
