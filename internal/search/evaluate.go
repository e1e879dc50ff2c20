package search

// The ways to move h toward the policy's bias, but for that of krylov.go. When each
// is used is up to choose.go.

import (
	"context"
	"math"

	"github.com/longrun-mdp/longrun/internal/linalg"
	"github.com/longrun-mdp/longrun/internal/memory"
	"github.com/longrun-mdp/longrun/internal/par"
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
	single
	iterative
	chooser
	departure
}

func (s *Search) evaluate(ctx context.Context, allowed float64) {
	defer func() { s.improved = false }()
	if s.Only == Sweeps {
		s.Used |= Sweeps
		s.iterateValues()
		return
	}
	s.choosePolicy(ctx)
	if ctx.Err() != nil {
		return
	}
	before := s.Work
	if s.method == Krylov && !s.double && s.levels != nil {
		s.watchSingle()
	}
	if s.arrange(ctx); s.part != nil && s.double {
		return
	}
	s.pack(ctx)
	s.reconsider(ctx)
	s.stale = false
	s.pack(ctx)
	s.Used |= s.method
	if s.method == Sweeps {
		s.sweep(ctx, allowed)
	} else {
		s.solve(ctx, allowed)
	}
	s.land()
	s.normalise()
	s.lastEvaluation = s.Work - before
}

// pack brings up to date the matrix that the method needs.
func (s *Search) pack(ctx context.Context) {
	a, p := &s.matrix, s.problem
	if s.arrange(ctx); s.inSingle() {
		s.packSingle()
	} else if s.stale || s.packed == nil {
		a.Threads, s.sliced = s.Threads, nil
		s.fastest = max(s.fastest, Repack(a, p, s.Policy, s.packed)+(1-p.Discount))
		s.packed = append(s.packed[:0], s.Policy...)
		s.x = memory.Resize(s.x, len(s.h))
		s.Work += 3 * a.Work()
	}
	if s.fastest == 0 { // the policy stays put everywhere
		s.fastest = fastestRate(p)
	}
}

// choosePolicy does what it can for the greedy policy before paying for a solve.
func (s *Search) choosePolicy(ctx context.Context) {
	if s.steered = s.method != Sweeps && (s.leap(ctx) || s.steer(ctx)); s.steered {
		return
	}
	if first := s.last; s.stuck > 0 && s.followFront() || s.method != Sweeps && s.lookAhead(ctx) {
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

// solve takes one step of λ-policy iteration.
func (s *Search) solve(ctx context.Context, allowed float64) {
	if s.adaptShift(); s.Estimate.Width() == 0 {
		return
	}
	if s.inSingle() {
		if s.solveInSingle(ctx, allowed) || ctx.Err() != nil {
			return
		}
		if !s.considerDirect(ctx) {
			s.giveUpSingle()
		}
		if s.part != nil {
			return
		}
		s.pack(ctx)
	}
	// Scaling by the width keeps squares and quotients in range.
	mid, width, sigma := s.Estimate.Mid(), s.Estimate.Width(), s.shift*s.fastest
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
			s.refreshResiduals()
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
	s.addToH(width, s.x, extent.Upper)
	s.noteChange(width*extent.Width(), sigma)
}

// noteChange takes the span of what a solve has added to h.
func (s *Search) noteChange(span, sigma float64) {
	s.drag = sigma * span
	if s.upheavals++; span < s.extentOfH().Width()/2 {
		s.upheavals = 0
	}
}

// solveDirectly and solveByKrylov find x and a level with A x = residual − level.
func (s *Search) solveDirectly(ctx context.Context) (level float64, ok bool) {
	solve := s.factorise(ctx)
	if solve == nil {
		return 0, false
	}
	// Any level solves the system, but a wrong one adds a constant of order 1/σ
	// to x and drowns its digits. The first solve finds the right one.
	solve(s.x, s.residual)
	if s.shift > 1e-6 {
		return 0, true
	}
	level = s.matrix.Shift * s.extent(s.x).Upper
	s.addTo(s.residual, -level)
	solve(s.x, s.residual)
	return level, true
}

// factorise returns nil if it fails.
func (s *Search) factorise(ctx context.Context) (solve func(x, b []float64)) {
	switch {
	case s.band == nil && s.lu.Factor(ctx, &s.matrix) == nil:
		s.Work += planWork(s.lu.Plan)
		return s.lu.Solve
	case s.band == nil:
	case s.band.Factor(ctx, &s.matrix) == nil:
		s.Work += s.band.Work()
		return s.band.Solve
	default:
		s.giveUpBand()
	}
	return nil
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
	s.knownExtent = nil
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
		zero = s.extentOfH().Upper
	}
	if s.inSingle() && !s.Grounded && math.Abs(zero) < s.extentOfH().Width()/16 {
		return
	}
	s.addTo(s.h, -zero)
	if e := s.knownExtent; e != nil {
		e.Lower, e.Upper = e.Lower-zero, e.Upper-zero
	}
	s.gain += (1 - s.problem.Discount) * zero
}
