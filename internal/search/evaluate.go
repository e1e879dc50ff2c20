package search

// The three ways to move h toward the policy's bias. choose.go says when each is used.

import (
	"context"
	"math"

	"github.com/longrun-mdp/longrun/internal/linalg"
	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/mdp"
)

type evaluator struct {
	method  Method
	matrix  linalg.Matrix
	fastest float64 // the largest rate at which the policy leaves a state
	x       []float64
	// shift is σ as a share of fastest; drag is the span of the residuals that
	// it left in the last solve.
	shift, drag float64
	// gain is that of the last policy evaluated, in its best class.
	gain       float64
	incomplete linalg.Incomplete
	krylov     linalg.BiCGSTAB
	chooser
}

func (s *Search) evaluate(ctx context.Context, allowed float64) {
	a, p := &s.matrix, s.problem
	if s.Only == Sweeps {
		s.Used |= Sweeps
		s.iterateValues()
		return
	}
	if s.method != Sweeps && s.lookAhead(ctx) {
		s.improve()
	}
	if ctx.Err() != nil {
		return
	}
	before := s.Work
	if s.stale {
		a.Threads, s.krylov.Threads = s.Threads, s.Threads
		s.fastest = Pack(a, p, s.Policy) + (1 - p.Discount)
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
	target := max(allowed/2, s.last.gained*s.tune("theta", 0.01))
	enough := 4 + int(s.tune("enough", 3))*int(s.last.work/a.Work())
	extent := s.Estimate
	for done := 0; extent.Width() > target && (done < enough || s.last.changed == 0) && ctx.Err() == nil; done++ {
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
		}, hull)
		s.residual, s.x = to, from
		s.Work += a.Work()
		if s.sweepsAreSlow(extent.Width() / before) {
			return
		}
	}
}

// solve takes one step of λ-policy iteration.
func (s *Search) solve(ctx context.Context, allowed float64) {
	a, r := &s.matrix, s.residual
	s.adaptShift()
	sigma := s.shift * s.fastest
	a.Shift += sigma
	// Scaling by the width keeps squares and quotients in range.
	mid, width := s.Estimate.Mid(), s.Estimate.Width()
	for i := range r {
		r[i] = (r[i] - mid) / width
	}
	var level float64
	var ok bool
	if s.method == Direct {
		level, ok = s.solveDirectly(ctx)
	} else {
		level, ok = s.solveByKrylov(ctx, allowed/width)
	}
	extent := s.extent(s.x)
	if !ok || !(extent.Width() <= math.MaxFloat64) {
		s.shift, s.drag = min(1, 16*s.shift), 0
		return
	}
	s.gain = mid + width*(level+a.Shift*extent.Upper)
	s.drag = width * sigma * extent.Width()
	s.addToH(width, s.x, extent.Upper)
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
	if s.shift > 1e-9 {
		return 0, true
	}
	level = s.matrix.Shift * s.extent(s.x).Upper
	for i := range s.residual {
		s.residual[i] -= level
	}
	s.lu.Solve(s.x, s.residual)
	return level, true
}

func (s *Search) solveByKrylov(ctx context.Context, closing float64) (level float64, ok bool) {
	a, r, n := &s.matrix, s.residual, float64(len(s.h))
	s.incomplete.Factor(a, s.x)
	clear(s.x)
	// The method works modulo constants, the one direction in which A is nearly singular.
	for _, value := range r {
		level += value / n
	}
	s.addTo(r, -level)
	op := linalg.Operator{
		Apply:        func(out, x []float64) { s.addTo(out, -a.Mul(out, x)/n) },
		Precondition: s.incomplete.Solve,
	}
	want := s.tune("want", 0.03)
	if s.last.gained < want*s.Estimate.Width() {
		want = max(s.last.gained/s.Estimate.Width(), s.tune("wantmin", 1e-4))
	}
	want = min(max(want, closing/4), 0.3)
	reached, products := s.krylov.Solve(ctx, op, s.x, r, want, int(s.tune("limit", 300)))
	s.Work += int64(products+1) * krylovProductWork * a.Work()
	s.krylovFailed = !(reached <= want)
	dbg(" krylov want %.2g reached %.2g in %d\n", want, reached, products)
	if !(reached < 0.9) {
		return 0, false
	}
	s.addTo(s.x, -s.extent(s.x).Upper)
	return level - a.Mul(r, s.x)/n, true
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
