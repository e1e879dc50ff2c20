package search

import (
	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/linalg"
	"github.com/longrun-mdp/longrun/internal/par"
)

// Pack copies a policy's rows into a as rates per unit of time, without their
// self-loops, and returns the largest total rate of a state. The discount scales
// the rates; the matching leak is left to the caller.
func Pack(a *linalg.Matrix, p *check.Problem, policy []int32) (fastest float64) {
	n := p.States()
	a.Start, a.Lower = linalg.Resize(a.Start, n+1), linalg.Resize(a.Lower, n)
	split := par.NewSplit(n, int64(n)*int64(4+p.Transitions()/p.Choices()))
	a.Threads.For(split, func(lo, hi int) {
		for s := lo; s < hi; s++ {
			next, _ := p.Row(p.Choice(s, int(policy[s])))
			var others int64
			var lower int32
			for _, t := range next {
				if int(t) != s {
					others++
				}
				if int(t) < s {
					lower++
				}
			}
			a.Start[s+1], a.Lower[s] = others, lower
		}
	})
	for s := range n {
		a.Start[s+1] += a.Start[s]
	}
	a.Next, a.Rate = linalg.Resize(a.Next, int(a.Start[n])), linalg.Resize(a.Rate, int(a.Start[n]))
	return par.Reduce(a.Threads, split, func(lo, hi int) (fastest float64) {
		for s := lo; s < hi; s++ {
			c := p.Choice(s, int(policy[s]))
			next, weight := p.Row(c)
			scale, total := rateScale(p, c), 0.0
			// The nearest state comes last in each triangle of a sorted row, as a
			// substitution has only just computed it.
			below, above := a.Start[s], a.Start[s+1]-1
			for k, t := range next {
				at := below
				switch {
				case int(t) == s:
					continue
				case int(t) < s:
					below++
				default:
					at = above
					above--
				}
				a.Next[at], a.Rate[at] = t, scale*weight[k]
				total += scale * weight[k]
			}
			if total > fastest {
				fastest = total
			}
		}
		return fastest
	}, func(a, b float64) float64 { return max(a, b) })
}

// rateScale turns the weights of a choice into discounted rates.
func rateScale(p *check.Problem, c int) float64 {
	if p.Rates {
		return 1
	}
	_, weight := p.Row(c)
	sum := 0.0
	for _, w := range weight {
		sum += w
	}
	if p.Duration != nil {
		sum *= p.Duration[c]
	}
	return p.Discount / sum
}
