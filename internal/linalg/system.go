package linalg

import (
	"context"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/kernel"
)

// A System solves with one matrix to nearly full accuracy. It prefers the direct
// factorisation, whose accuracy does not depend on the conditioning, and turns to
// BiCGSTAB when that would be much dearer or would not fit.
type System struct {
	a     *Matrix
	graph graph.Graph
	bytes int64
	lu    *LU
	// The preconditioner is Incomplete until that proves slow.
	preconditioner interface {
		Solve(x, b []float64)
		SolveTransposed(x, b []float64)
	}
	multilevel *Multilevel
	shape      []float64
	krylov     BiCGSTAB
	factored   bool
	// rough is for the matrix and for its transpose.
	rough map[bool]*rough
}

// NewSystem prepares for a matrix whose entries are edges of g. maxBytes is as
// in [Analyze].
func NewSystem(ctx context.Context, a *Matrix, g graph.Graph, maxBytes int64) *System {
	return newSystem(ctx, a, g, maxBytes, 1e9+1e4*float64(a.Work()))
}

// NewEasySystem is [NewSystem] for a chain on which iteration is known to be quick,
// so that only a cheap factorisation is preferred.
func NewEasySystem(ctx context.Context, a *Matrix, g graph.Graph, maxBytes int64) *System {
	return newSystem(ctx, a, g, maxBytes, 2e8+2e3*float64(a.Work()))
}

func newSystem(ctx context.Context, a *Matrix, g graph.Graph, maxBytes int64, budget float64) *System {
	s := &System{a: a, graph: g, bytes: maxBytes, krylov: BiCGSTAB{Threads: a.Threads}, rough: map[bool]*rough{}}
	if len(a.Next) <= 2*a.Size() || LooksThin(ctx, g, budget) {
		s.tryDirect(ctx, budget)
	}
	return s
}

// Direct reports whether the system has turned to a factorisation.
func (s *System) Direct() bool { return s.lu != nil }

func (s *System) tryDirect(ctx context.Context, maxWork float64) bool {
	if plan := Analyze(ctx, s.graph, maxWork, s.bytes); plan != nil {
		s.lu, s.factored = NewLU(plan), false
	}
	return s.lu != nil
}

// Expect gives the rough shape of the transposed solutions. Between parts of a
// chain that hardly communicate, only a correction of that shape converges.
func (s *System) Expect(shape []float64) {
	s.shape, s.multilevel, s.factored = make([]float64, len(shape)), nil, false
	floor := 1e-12 * slices.Max(shape)
	for i, x := range shape {
		s.shape[i] = max(x, floor)
	}
}

// Changed tells the system that the matrix's leaks have changed.
func (s *System) Changed() { s.factored = false }

// Solve returns A⁻¹ b or A⁻ᵀ b, and whether the residual is within the given
// share of b or at the level of rounding.
func (s *System) Solve(ctx context.Context, b []float64, transposed bool, share float64) (x []float64, ok bool) {
	x = make([]float64, len(b))
	if s.lu == nil {
		if ok = s.iterate(ctx, x, b, transposed, share); ok || !s.tryDirect(ctx, 1e12) {
			return x, ok
		}
	}
	if !s.factored && s.lu.Factor(ctx, s.a) != nil {
		return x, false
	}
	if s.factored = true; transposed {
		s.lu.SolveTransposed(x, b)
	} else {
		s.lu.Solve(x, b)
	}
	return x, true
}

func (s *System) operator(ctx context.Context, transposed bool, scratch []float64) Operator {
	switch {
	case s.factored:
	case s.multilevel != nil:
		s.multilevel.Factor(ctx, s.a)
		s.preconditioner = s.multilevel
	default:
		incomplete := &Incomplete{}
		incomplete.Factor(s.a, scratch)
		s.preconditioner = incomplete
	}
	if s.factored = true; transposed {
		return Operator{s.a.MulTransposed, s.preconditioner.SolveTransposed}
	}
	return Operator{func(out, x []float64) { s.a.Mul(out, x) }, s.preconditioner.Solve}
}

// measure turns r from the product with x into the residual. It returns the size
// of that, and the size that would do.
func (s *System) measure(r, x, b []float64, share float64) (left, target float64) {
	var given, noise float64
	for i := range r {
		r[i] = b[i] - r[i]
		left, given = max(left, math.Abs(r[i])), max(given, math.Abs(b[i]))
		noise = max(noise, 0x1p-47*s.a.diagonal(i)*math.Abs(x[i]))
	}
	return left, share*given + min(noise, 1e-4*given)
}

// iterateRoughly is iterate in single precision, for as long as that gains enough.
func (s *System) iterateRoughly(ctx context.Context, x, b, r []float64, transposed bool, share float64) bool {
	solver, tried := s.rough[transposed]
	if !tried {
		solver = newRough(ctx, s.a, transposed)
		s.rough[transposed] = solver
	}
	// With the right total from the start, no correction has the size of 1/Shift.
	guessed := solver != nil && transposed && s.a.Leak == nil
	if guessed {
		kernel.AddScaled(x, 1/s.a.Shift, b)
	}
	for before, first, setbacks := math.Inf(1), 0.0, 0; solver != nil && ctx.Err() == nil; {
		if transposed {
			s.a.MulTransposed(r, x)
		} else {
			s.a.Mul(r, x)
		}
		left, target := s.measure(r, x, b, share)
		if guessed && first == 0 {
			first = left
		}
		if target = max(target, share*first); left <= target {
			return true
		}
		if !(left < before/4) {
			setbacks++
		}
		if before = min(before, left); setbacks > 2 || !solver.correct(ctx, x, r, left, target/left/4, roughLimit) {
			solver, s.rough[transposed] = nil, nil
			clear(x)
		}
	}
	return false
}

// iterate restarts from the true residual until that is small.
func (s *System) iterate(ctx context.Context, x, b []float64, transposed bool, share float64) bool {
	r, step := make([]float64, len(b)), make([]float64, len(b))
	if s.iterateRoughly(ctx, x, b, r, transposed, share) {
		return true
	}
	for restarts := 0; restarts < 8 && ctx.Err() == nil; restarts++ {
		op := s.operator(ctx, transposed, r)
		op.Apply(r, x)
		left, target := s.measure(r, x, b, share)
		if left <= target {
			return true
		}
		for i := range r {
			r[i] /= left
		}
		clear(step)
		limit := 600
		if s.multilevel == nil && restarts == 0 {
			limit = 150
		}
		want := max(target/left/4, 1e-9)
		reached, _ := s.krylov.Solve(ctx, op, step, r, want, limit)
		if reached < 1 {
			kernel.AddScaled(x, left, step)
		}
		// One that at least gained a few digits gets another turn.
		if !(reached <= max(want, 1e-3)) {
			if s.factored = false; s.multilevel == nil {
				s.multilevel = &Multilevel{volume: s.shape}
			} else {
				s.multilevel = nil
			}
		}
	}
	return false
}
