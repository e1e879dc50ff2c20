package search

// Policy improvement: one pass over the model, in threads, that reads as few rows
// as it can. A row is skipped if its reward is too low to win even by leading
// straight to the top of h, or if it lost an earlier pass by more than h has moved
// since. The policy's own rows are read from their packed copy.

import (
	"math"

	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/memory"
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
	if s.Rounds == 2 && !s.timed() && s.Only != Sweeps && s.problem.Transitions() > 4*s.problem.Choices() {
		s.restsUntil, s.unit = memory.Make[float32](s.problem.Choices()), s.Estimate.Width()
	}
	packed := !s.stale && s.Only != Sweeps
	s.matrix.Shift = 1 - s.problem.Discount
	s.last = par.Reduce(s.Threads, s.split(), func(lo, hi int) improvement {
		pass := improvement{Interval: mdp.Interval{Lower: math.Inf(1), Upper: math.Inf(-1)}}
		if packed {
			s.packedResiduals(lo, hi)
		}
		for state := lo; state < hi; state++ {
			held := s.residual[state]
			if !packed {
				held = s.residualOf(s.problem.Choice(state, int(s.Policy[state])), s.h[state])
			}
			best := s.bestAction(state, held, extent.Upper)
			if best.action != s.Policy[state] {
				s.Policy[state] = best.action
				pass.changed++
				pass.gained = max(pass.gained, best.residual-held)
			}
			s.residual[state] = best.residual
			widen(&pass.Interval, best.residual)
			pass.work += best.work
		}
		return pass
	}, func(a, b improvement) improvement {
		return improvement{check.Join(a.Interval, b.Interval), a.changed + b.changed, max(a.gained, b.gained), 0, a.work + b.work}
	})
	s.last.spread = max(-extent.Lower, extent.Upper)
	s.Estimate, s.stale = s.last.Interval, s.stale || s.last.changed > 0
	if s.Rounds == 0 {
		s.firstWidth = s.Estimate.Width()
	}
	s.cold, s.improved, s.narrowest = false, true, min(s.narrowest, s.Estimate.Width())
	s.Rounds++
	s.last.work += s.matrix.Work()
	s.Work += s.last.work
}

// packedResiduals sets the policy's residuals from the matrix, taken without σ.
func (s *Search) packedResiduals(lo, hi int) {
	s.matrix.MulRows(s.residual, s.h, lo, hi)
	for state := lo; state < hi; state++ {
		c := s.problem.Choice(state, int(s.Policy[state]))
		s.residual[state] = s.perTime(c, s.sign*s.reward[c]) - s.residual[state]
	}
}

// elimination lets a choice rest while it cannot have caught up.
type elimination struct {
	// moved sums the spans of all changes to h.
	moved float64
	// restsUntil is by choice, in multiples of unit. It is nil where rows are too
	// short for it to pay.
	restsUntil []float32
	unit       float64
}

type choice struct {
	action   int32
	residual float64
	work     int64
}

// bestAction keeps the policy's action, whose residual is held, unless another is
// better by more than rounding. top is the largest entry of h.
func (s *Search) bestAction(state int, held, top float64) choice {
	p, here := s.problem, s.h[state]
	first, end := p.ChoicesOf(state)
	best := choice{s.Policy[state], held, int64(2 + end - first)}
	current := first + int(best.action)
	toBeat := held + 0x1p-51*(math.Abs(held)+s.fastest*math.Abs(here))
	hope := p.Discount*top - here
	if s.timed() {
		hope = math.Inf(1)
	}
	now := float32(min(s.moved/s.unit, 1e30))
	for c := first; c < end; c++ {
		if s.restsUntil != nil && s.restsUntil[c] > now || c == current || s.sign*s.reward[c]+hope <= toBeat {
			continue
		}
		best.work += 2 + p.RowStart[c+1] - p.RowStart[c]
		if residual := s.residualOf(c, here); residual > toBeat {
			best.action, best.residual, toBeat = int32(c-first), residual, residual
		} else if s.restsUntil != nil {
			s.restsUntil[c] = float32(min(0.999999*(s.moved+best.residual-residual)/s.unit, 1e30))
		}
	}
	return best
}

func (s *Search) timed() bool { return s.problem.Rates || s.problem.Duration != nil }

func (s *Search) perTime(c int, x float64) float64 {
	if s.problem.Duration != nil {
		return x / s.problem.Duration[c]
	}
	return x
}

func (s *Search) residualOf(c int, here float64) float64 {
	p, h := s.problem, s.h
	next, weight := p.Row(c)
	weight = weight[:len(next)]
	var drift, sum float64
	if !s.cold {
		for k, t := range next {
			drift += weight[k] * (h[t] - here)
			sum += weight[k]
		}
		if !p.Rates {
			drift /= sum
		}
	}
	return s.perTime(c, s.sign*s.reward[c]+p.Discount*drift-(1-p.Discount)*here)
}

// extent returns the least and the greatest entry of a vector.
func (s *Search) extent(x []float64) mdp.Interval {
	return par.Reduce(s.Threads, par.NewSplit(len(x), int64(len(x)/2)), func(lo, hi int) mdp.Interval {
		extent := mdp.Interval{Lower: x[lo], Upper: x[lo]}
		for _, value := range x[lo:hi] {
			widen(&extent, value)
		}
		return extent
	}, check.Join)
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
