package plan

// Upper bounds on a mean from samples, by betting.
//
// Samples y with the true mean μ never exceed top. For any c ≥ top, the product of
// the ratios (c − y)/(c − μ) is a nonnegative martingale that starts at 1. If it is
// at most exp(n·b) after n samples, then
//
//	μ ≤ c − κ(c),   where κ(c) = exp(average of ln(c − y) − b).
//
// overBall takes the best c. The result is the greatest mean of a law within
// Kullback-Leibler distance b of the samples. overBet has the stake c − μ fixed in
// advance, and so gets by with a smaller b. Both bounds rise with every y and with
// top, and move with them when all are shifted. Both stay true wherever their
// iteration stops.

import "math"

// A sample is an empirical law: each value with its share of the draws.
type sample struct{ values, shares []float64 }

// A meanBound is an upper bound on a mean, with what it takes to differentiate it.
type meanBound struct {
	value float64
	// mean is the sample's own, and mean + reach is the c that gave the bound.
	mean, reach float64
	// stake is κ(c), the bound's derivative in b.
	stake float64
	// leak is the share that the worst law moves to top.
	leak float64
}

// clearance keeps c above top, as a share of the distance from top to the mean.
const clearance = 1e-10

func atMost(top, mean float64) meanBound { return meanBound{value: top, mean: mean, leak: 1} }

// orTop keeps a NaN, which every comparison would pass over, out of a proof.
func (b meanBound) orTop(top float64) meanBound {
	if math.IsNaN(b.value + b.stake + b.leak) {
		return atMost(top, b.mean)
	}
	return b
}

func (s sample) moments() (mean, variance float64) {
	for j, y := range s.values {
		mean += s.shares[j] * y
	}
	for j, y := range s.values {
		variance += s.shares[j] * (y - mean) * (y - mean)
	}
	return mean, variance
}

// ratios returns, for q = (c − y)/reach, the averages of ln q, 1/q − 1 and its square.
func (s sample) ratios(mean, reach float64) (logs, first, second float64) {
	for j, y := range s.values {
		t := (mean - y) / reach
		z := -t / (1 + t)
		logs, first, second = logs+s.shares[j]*math.Log1p(t), first+s.shares[j]*z, second+s.shares[j]*z*z
	}
	return logs, first, second
}

func (s sample) overBall(top, b float64) meanBound {
	mean, variance := s.moments()
	if len(s.values) == 0 || top <= mean {
		return atMost(top, mean)
	}
	// The best c is where the law tilted by 1/q lies at distance b, or else top.
	gap := top - mean
	least := gap * (1 + clearance)
	lo, hi := least, math.Inf(1)
	reach, triedLeast := max(math.Sqrt(variance/(2*b)), least), false
	for step := 0; ; step++ {
		logs, first, second := s.ratios(mean, reach)
		distance := logs + math.Log1p(first)
		atTop := reach == least && distance <= b
		if atTop || math.Abs(distance-b) <= 0.01*b || step == 40 {
			bound := meanBound{value: min(mean-reach*math.Expm1(logs-b), top), mean: mean, reach: reach, stake: reach * math.Exp(logs-b)}
			if atTop {
				bound.leak = -math.Expm1(distance - b)
			}
			return bound.orTop(top)
		}
		if triedLeast = triedLeast || reach == least; distance > b {
			lo = reach
		} else {
			hi = reach
		}
		// Newton's step for 1/√distance, which is nearly linear in c.
		slope := (second - first*first) / (reach * (1 + first))
		next := reach + 2*distance*(math.Sqrt(distance/b)-1)/slope
		switch {
		case next > lo && next < hi && (step > 0 || reach > least || next > 1.01*least):
			reach = next
		case !triedLeast:
			reach = least
		case math.IsInf(hi, 1):
			reach *= 1.25
		default:
			reach = max(gap+math.Sqrt((lo-gap)*(hi-gap)), least)
		}
	}
}

// overBet solves κ(c) = stake. A mean below top − stake cannot be bet on, so
// the bound is never lower than that.
func (s sample) overBet(top, b, stake float64) meanBound {
	mean, _ := s.moments()
	least, growth := (top-mean)*(1+clearance), math.Exp(b)
	reach := max(stake*growth, least)
	for step := 0; ; step++ {
		logs, first, _ := s.ratios(mean, reach)
		short := stake*growth - reach*math.Exp(logs)
		if short <= 1e-5*stake*b || step == 20 {
			// The geometric mean of c − y grows at least as fast as c.
			value := mean + (reach - stake) + max(short, 0) + 0x1p-46*reach
			bound := meanBound{value: value, mean: mean, reach: reach, stake: stake}
			if reach == least && short < 0 {
				bound.leak = 1
			}
			return bound.orTop(top)
		}
		reach += short / (math.Exp(logs) * (1 + first))
	}
}

// tilt turns the shares into the bound's derivatives in the values. With the
// leak they add up to 1.
func (s sample) tilt(bound meanBound) {
	if bound.leak == 1 {
		clear(s.shares)
		return
	}
	total := 0.0
	for j, y := range s.values {
		s.shares[j] /= 1 + (bound.mean-y)/bound.reach
		total += s.shares[j]
	}
	for j := range s.shares {
		s.shares[j] *= (1 - bound.leak) / total
	}
}
