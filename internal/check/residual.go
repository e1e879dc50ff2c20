// Package check is the only source of the bounds that longrun reports. It takes
// a policy and some vectors from a search that it does not trust, and returns
// intervals that are true whatever those are: bad vectors give wide intervals.
//
// Everything rests on the residual of a choice c in state s against a vector h:
//
//	(r + α·Σ p·(h[next] − h[s]) − (1−α)·h[s]) / duration
//
// with p the row divided by its exact sum (in continuous time, the rates
// themselves) and α = 1 without a discount. This file encloses one residual;
// bounds.go turns residuals into bounds.
package check

import (
	"math"
	"math/big"

	"github.com/longrun-mdp/longrun/internal/accurate"
	"github.com/longrun-mdp/longrun/mdp"
)

var everything = mdp.Interval{Lower: math.Inf(-1), Upper: math.Inf(1)}

// Residual encloses the residual of choice c of state s.
func (p *Problem) Residual(s, c int, h *Vector) mdp.Interval {
	if h.Wide != nil {
		return around(p.exactResidual(s, c, h, true))
	}
	return p.enclose(s, c, h, p.Sign*p.Reward[c], p.duration(c))
}

// drift encloses a positive multiple of Σ p·(u[next] − u[s]). There is no discount.
func (p *Problem) drift(s, c int, u *Vector) mdp.Interval {
	if u.Wide != nil {
		return around(p.exactResidual(s, c, u, false))
	}
	return p.enclose(s, c, u, 0, 1)
}

// excess encloses the residual, which is passed in, less u[s].
func (p *Problem) excess(s, c int, residual mdp.Interval, h, u *Vector) mdp.Interval {
	if level := u.wide(s); level != nil {
		if exact := p.exactResidual(s, c, h, true); exact != nil {
			return around(exact.Sub(exact, level))
		}
	}
	return Add(residual, u.At(s).Negated())
}

// enclose evaluates the residual in floating point and adds a bound on the error.
//
// With u = 2^-53 and K successors, each term of the numerator passes through at
// most 2K+10 roundings, fewer if products are fused. So the error is at most
// about (2K+10)·u·size, where size sums the magnitudes of the terms. Allowing
// (3K+24)·u also covers the roundings of the allowance itself, and the two tiny
// constants cover underflow. Overflow gives the whole line.
func (p *Problem) enclose(s, c int, h *Vector, reward, duration float64) mdp.Interval {
	next, weight := p.Row(c)
	var drift, size, sum, low float64
	high := h.High[s]
	if h.Low == nil {
		drift, size, sum = sumRow(next, weight, h.High, high)
	} else {
		low = h.Low[s]
		for k, t := range next {
			w, a, b := weight[k], h.High[t]-high, h.Low[t]-low
			drift, size, sum = drift+w*(a+b), size+w*(math.Abs(a)+math.Abs(b)), sum+w
		}
	}
	if !p.Rates {
		drift, size = drift/sum, size/sum
	}
	value := reward + p.Discount*drift - (1-p.Discount)*(high+low)
	size += math.Abs(reward) + (1-p.Discount)*(math.Abs(high)+math.Abs(low))
	if size == 0 && h.isLevel(s, next) && (p.Discount == 1 || high == 0 && low == 0) {
		return mdp.Interval{}
	}
	slack := (allowance(len(next)) + 5*p.Fuzz) * (size + 0x1p-960)
	value, slack = value/duration, slack/duration+0x1p-1020
	if !(math.Abs(value)+slack <= math.MaxFloat64) {
		return everything
	}
	return mdp.Interval{Lower: value - slack, Upper: value + slack}
}

// allowance is the (3K+24)·u of enclose.
func allowance(successors int) float64 { return float64(successors+8) * 0x3p-53 }

// surelyWithin reports whether a residual lies within some bounds, which most do
// with room to spare. It is enclose for a choice that takes one step, with the span
// of h in place of the size of the drift, which it cannot be less than.
func (p *Problem) surelyWithin(bounds mdp.Interval, s, c int, h []float64, span float64) bool {
	if !(span < 0x1p1000) {
		return false
	}
	next, weight := p.Row(c)
	drift, sum, here := 0.0, 0.0, h[s]
	for k, w := range weight[:len(next)] {
		drift, sum = drift+w*(h[next[k]]-here), sum+w
	}
	reward, decay := p.Sign*p.Reward[c], (1-p.Discount)*here
	value := reward + p.Discount*(drift/sum) - decay
	slack := allowance(len(next))*(span+math.Abs(reward)+math.Abs(decay)+0x1p-960) + 0x1p-1020
	return value+slack < bounds.Upper && value-slack > bounds.Lower
}

// sumRow is a function of its own so that its loop stays in registers.
func sumRow(next []int32, weight, h []float64, here float64) (drift, size, sum float64) {
	for k, w := range weight[:len(next)] {
		term := w * (h[next[k]] - here)
		drift, size, sum = drift+term, size+math.Abs(term), sum+w
	}
	return drift, size, sum
}

// exactResidual evaluates the residual, or the residual without its reward, in
// fractions. It returns nil if h is not finite.
func (p *Problem) exactResidual(s, c int, h *Vector, withReward bool) *big.Rat {
	next, _ := p.Row(c)
	row, here, sum := p.ExactRow(c), h.exact(s), new(big.Rat)
	if here == nil {
		return nil
	}
	for k, t := range next {
		term := h.exact(int(t))
		if term == nil {
			return nil
		}
		sum.Add(sum, term.Mul(term.Sub(term, here), row.Weight[k]))
	}
	// α·(drift + h[s]) − h[s]
	sum.Sub(sum.Mul(sum.Add(sum, here), accurate.Rat(p.Discount)), here)
	if withReward {
		sum.Add(sum, row.Reward)
	}
	return sum.Quo(sum, row.Duration)
}
