package search

// The ways to move h toward the policy's bias, but for that of krylov.go. When each
// is used is up to choose.go.

import (
	"context"
	"math"

	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/linalg"
	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/mdp"
)

type evaluator struct {
	method  Method
	matrix  linalg.Matrix
	packed  []int32 // the policy in matrix
	fastest float64 // the largest rate at which any policy so far leaves a state
	x       []float64
	// shift is σ as a share of fastest; drag is the span of the residuals that
	// it left in the last solve.
	shift, drag float64
	// gain is that of the last policy evaluated, in its best class.
	gain float64
	iterative
	chooser
}

func (s *Search) evaluate(ctx context.Context, allowed float64) {
	a, p := &s.matrix, s.problem
	defer func() { s.improved = false }()
	if s.Only == Sweeps {
		s.Used |= Sweeps
		s.iterateValues()
		return
	}
	s.watchWidth()
	if s.method != Sweeps {
		s.choosePolicy(ctx)
	}
	if ctx.Err() != nil {
		return
	}
	before := s.Work
	if s.stale {
		a.Threads = s.Threads
		s.fastest = max(s.fastest, repack(a, p, s.Policy, s.packed)+(1-p.Discount))
		s.packed = append(s.packed[:0], s.Policy...)
		s.x = linalg.Resize(s.x, len(s.h))
		s.Work += 3 * a.Work()
	}
	if s.fastest == 0 { // the policy stays put everywhere
		s.fastest = fastestRate(p)
	}
	s.reconsider(ctx)
	s.stale = false
	s.Used |= s.method
	a.Shift = 1 - p.Discount
	if s.method == Sweeps {
		s.sweep(ctx, allowed)
	} else {
		s.solve(ctx, allowed)
	}
	s.normalise()
	s.lastEvaluation = s.Work - before
}

// choosePolicy does what it can for the greedy policy before paying for a solve.
func (s *Search) choosePolicy(ctx context.Context) {
	if s.steered = s.steer(ctx); s.steered {
		return
	}
	if first := s.last; s.lookAhead(ctx) {
		s.improve()
		s.last.changed, s.last.gained = s.last.changed+first.changed, max(s.last.gained, first.gained)
	}
	if s.isLeftover() {
		s.forget()
	}
}

// iterateValues takes one step of value iteration. Falling short of a full step
// makes every policy aperiodic.
func (s *Search) iterateValues() {
	if s.fastest == 0 {
		s.fastest = fastestRate(s.problem)
	}
	s.addToH(0.9/s.fastest, s.residual, s.Estimate.Mid())
	s.normalise()
}

// sweep iterates the policy's own rows, carrying the residuals along, until the
// next improvement is worth its cost.
func (s *Search) sweep(ctx context.Context, allowed float64) {
	a, step := &s.matrix, 1/s.fastest
	if s.problem.Duration == nil && !s.problem.Rates && s.fastest > 0.5 {
		step = 1
	}
	target := max(allowed/2, s.last.gained*0.03)
	enough := 4 + 2*int(s.last.work/a.Work())
	settled := s.last.changed == 0
	// A policy that is about to be replaced says little of how the good ones mix,
	// and with long rows they often mix well.
	passing := len(a.Next) > 8*len(s.h) && (s.Rounds == 1 || s.last.changed > len(s.h)/16)
	if passing {
		enough, settled = 4, false
	}
	extent := s.Estimate
	for done := 0; extent.Width() > target && (done < enough || settled) && ctx.Err() == nil; done++ {
		before, mid := extent.Width(), extent.Mid()
		from, to := s.residual, s.x
		extent = par.Reduce(s.Threads, a.Split(), func(lo, hi int) mdp.Interval {
			a.MulRows(to, from, lo, hi)
			extent := mdp.Interval{Lower: math.Inf(1), Upper: math.Inf(-1)}
			for i := lo; i < hi; i++ {
				s.h[i] += step * (from[i] - mid)
				to[i] = from[i] - step*to[i] - mid
				widen(&extent, to[i])
			}
			return extent
		}, check.Join)
		s.residual, s.x, s.moved = to, from, s.moved+step*before
		s.Work += a.Work()
		if !passing && s.sweepsAreSlow(extent.Width()/before) {
			return
		}
	}
}

// solve takes one step of λ-policy iteration.
func (s *Search) solve(ctx context.Context, allowed float64) {
	s.adaptShift()
	// Scaling by the width keeps squares and quotients in range.
	mid, width, sigma := s.Estimate.Mid(), s.Estimate.Width(), s.shift*s.fastest
	if width == 0 {
		return
	}
	load := func() {
		for i, r := range s.residual {
			s.residual[i] = (r - mid) / width
		}
		s.matrix.Shift = 1 - s.problem.Discount + sigma
	}
	load()
	var level float64
	var ok bool
	if s.method == Krylov {
		level, ok = s.solveByKrylov(ctx, allowed/width)
		if s.krylovFailed && s.considerDirect(ctx) {
			s.matrix.Shift = 1 - s.problem.Discount
			s.Threads.For(s.matrix.Split(), s.packedResiduals)
			load()
		}
	}
	if s.Used |= s.method; s.method == Direct {
		level, ok = s.solveDirectly(ctx)
	}
	extent := s.extent(s.x)
	if !ok || !(extent.Width() <= math.MaxFloat64) {
		s.shift, s.drag = min(1, 16*s.shift), 0
		return
	}
	s.gain = mid + width*(level+s.matrix.Shift*extent.Upper)
	s.drag = width * sigma * extent.Width()
	s.addToH(width, s.x, extent.Upper)
	s.moved += width * extent.Width()
	if s.upheavals++; width*extent.Width() < s.extent(s.h).Width()/2 {
		s.upheavals = 0
	}
}

// solveDirectly and solveByKrylov find x and a level with A x = residual − level.
func (s *Search) solveDirectly(ctx context.Context) (level float64, ok bool) {
	if s.lu.Factor(ctx, &s.matrix) != nil {
		return 0, false
	}
	s.Work += planWork(s.lu.Plan)
	// Any level solves the system, but a wrong one adds a constant of order 1/σ
	// to x and drowns its digits. The first solve finds the right one.
	s.lu.Solve(s.x, s.residual)
	if s.shift > 1e-6 {
		return 0, true
	}
	level = s.matrix.Shift * s.extent(s.x).Upper
	s.addTo(s.residual, -level)
	s.lu.Solve(s.x, s.residual)
	return level, true
}

func (s *Search) forEach(do func(lo, hi int)) {
	s.Threads.For(par.NewSplit(len(s.h), int64(len(s.h)/2)), do)
}

func (s *Search) addTo(x []float64, constant float64) {
	s.forEach(func(lo, hi int) {
		for i := lo; i < hi; i++ {
			x[i] += constant
		}
	})
}

// addToH adds scale·(x − offset) to h.
func (s *Search) addToH(scale float64, x []float64, offset float64) {
	s.forEach(func(lo, hi int) {
		for i := lo; i < hi; i++ {
			s.h[i] += scale * (x[i] - offset)
		}
	})
}

// normalise puts zero at the best state, near which a good policy spends its
// time and the digits of h matter most.
func (s *Search) normalise() {
	zero := s.h[0]
	if !s.Grounded {
		zero = s.extent(s.h).Upper
	}
	s.addTo(s.h, -zero)
	s.gain += (1 - s.problem.Discount) * zero
}
