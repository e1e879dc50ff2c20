package search

// Policy improvement: one pass over the model, in threads.

import (
	"math"

	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/mdp"
)

// An improvement sums up one pass.
type improvement struct {
	mdp.Interval
	changed int
	// gained is the most that a new action added to a residual.
	gained float64
	// spread is the largest magnitude in h.
	spread float64
	work   int64
}

func (s *Search) improve() {
	extent := s.extent(s.h)
	s.last = par.Reduce(s.Threads, s.split(), func(lo, hi int) improvement {
		pass := improvement{Interval: mdp.Interval{Lower: math.Inf(1), Upper: math.Inf(-1)}}
		for state := lo; state < hi; state++ {
			best := s.bestAction(state, extent.Upper)
			if best.action != s.Policy[state] {
				s.Policy[state] = best.action
				pass.changed++
				pass.gained = max(pass.gained, best.residual-best.held)
			}
			s.residual[state] = best.residual
			widen(&pass.Interval, best.residual)
			pass.work += best.work
		}
		return pass
	}, func(a, b improvement) improvement {
		return improvement{hull(a.Interval, b.Interval), a.changed + b.changed, max(a.gained, b.gained), 0, a.work + b.work}
	})
	s.last.spread = max(-extent.Lower, extent.Upper)
	s.Estimate, s.stale = s.last.Interval, s.stale || s.last.changed > 0
	s.Rounds++
	s.Work += s.last.work
}

type choice struct {
	action         int32
	residual, held float64 // of that action, and of the policy's
	work           int64
}

// bestAction keeps the policy's action unless another is better by more than
// rounding. top is the largest entry of h.
func (s *Search) bestAction(state int, top float64) choice {
	p, here := s.problem, s.h[state]
	first, end := p.ChoicesOf(state)
	held := first + int(s.Policy[state])
	best := choice{action: s.Policy[state], work: 4 + p.RowStart[held+1] - p.RowStart[held] + int64(end-first)}
	best.held = s.residualOf(held, here)
	best.residual = best.held
	if s.margin.side < 0 {
		return best
	}
	toBeat := best.held + 0x1p-52*(math.Abs(best.held)+s.fastest*math.Abs(here))
	// No choice can add more than this to its reward, which spares most rows of
	// a model that mixes fast.
	hope := p.Discount*top - here
	if p.Rates || p.Duration != nil {
		hope = math.Inf(1)
	}
	for c := first; c < end; c++ {
		if c == held || s.sign*s.reward[c]+hope <= toBeat {
			continue
		}
		best.work += 2 + p.RowStart[c+1] - p.RowStart[c]
		if residual := s.residualOf(c, here); residual > toBeat {
			best.action, best.residual, toBeat = int32(c-first), residual, residual
		}
	}
	return best
}

func (s *Search) residualOf(c int, here float64) float64 {
	p, h := s.problem, s.h
	next, weight := p.Row(c)
	weight = weight[:len(next)]
	var drift, sum float64
	if here != 0 || s.Rounds > 0 { // at first h is zero
		for k, t := range next {
			drift += weight[k] * (h[t] - here)
			sum += weight[k]
		}
		if !p.Rates {
			drift /= sum
		}
	}
	residual := s.sign*s.reward[c] + p.Discount*drift - (1-p.Discount)*here
	if p.Duration != nil {
		residual /= p.Duration[c]
	}
	return residual
}

// extent returns the least and the greatest entry of a vector.
func (s *Search) extent(x []float64) mdp.Interval {
	return par.Reduce(s.Threads, par.NewSplit(len(x), int64(len(x)/2)), func(lo, hi int) mdp.Interval {
		extent := mdp.Interval{Lower: x[lo], Upper: x[lo]}
		for _, value := range x[lo:hi] {
			widen(&extent, value)
		}
		return extent
	}, hull)
}

// widen makes room for x; for NaN it makes the interval infinite.
func widen(i *mdp.Interval, x float64) {
	if x < i.Lower {
		i.Lower = x
	}
	if x > i.Upper {
		i.Upper = x
	}
	if x != x {
		*i = mdp.Interval{Lower: math.Inf(-1), Upper: math.Inf(1)}
	}
}

func hull(a, b mdp.Interval) mdp.Interval {
	return mdp.Interval{Lower: min(a.Lower, b.Lower), Upper: max(a.Upper, b.Upper)}
}
