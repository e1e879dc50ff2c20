package search

// Evaluation in single precision, which most models never need to leave.

import (
	"cmp"
	"context"
	"math"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/sliced"
)

const (
	// leastSingleShift keeps a solution within the digits of single precision.
	leastSingleShift = 1e-6
	// singleDigits is the most by which one round can shrink the residuals.
	singleDigits = 2e-6
	// A Krylov solve can be counted on to shrink them by surestSolve, and often
	// does by finestSolve, in at most singleLimit products.
	surestSolve, finestSolve, singleLimit = 2e-3, 1e-4, 1200
)

type single struct {
	sliced *sliced.Matrix
	// rateUnit is the rate that is 1 in sliced.
	rateUnit float64
	packWork int64
	// knownLevels are from an earlier search, and not yet in use.
	levels, knownLevels *graph.Levels
	// double is true once single precision has been given up, and setbacks counts
	// the reasons so far to do so.
	double   bool
	setbacks int
	grouping
}

func (s *Search) inSingle() bool { return s.method == Sweeps || s.method == Krylov && !s.double }

func (s *Search) packSingle() {
	p := s.problem
	if s.sliced == nil {
		if s.rateUnit = s.fastest; s.rateUnit == 0 {
			s.rateUnit = 1
		}
		if s.timed() {
			s.rateUnit = fastestRate(p)
		}
		s.packed = nil // the matrix in double precision falls behind
		s.sliced = sliced.New(sliced.Source{Rows: &p.Rows, Rates: p.Rates, Duration: p.Duration, Scale: p.Discount / s.rateUnit, Threads: s.Threads, Part: s.part}, s.levels)
	} else if !s.stale {
		return
	}
	packing := s.sliced.Pack(s.Policy)
	s.fastest = max(s.fastest, packing.Fastest*s.rateUnit+(1-p.Discount))
	s.packWork = 3*packing.Entries + 4*int64(s.states)
	s.Work += s.packWork
}

// sweepWork and productWork are the costs of one sweep and of one Krylov product.
func (s *Search) sweepWork() int64 { return (s.sliced.Entries() + 2*int64(s.states)) / 3 }

func (s *Search) productWork() int64 {
	if s.double {
		return krylovProductWork * s.matrix.Work()
	}
	return s.sliced.Entries()/4 + 3*int64(s.states)/2
}

// sweep iterates the policy's own rows, carrying the residuals along, until the
// next improvement is worth its cost.
func (s *Search) sweep(ctx context.Context, allowed float64) {
	step, width := 1/s.fastest, s.Estimate.Width()
	if !s.timed() && s.fastest > 0.5 {
		step = 1
	}
	if width == 0 || !(step*s.rateUnit < 1e20) {
		s.method, s.double = Krylov, true
		return
	}
	target := max(allowed/width/2, min(s.last.gained/width, 1)*0.03, singleDigits)
	enough := 4 + int(s.last.work/s.sweepWork())
	settled := s.last.changed == 0 && (s.Rounds > 1 || s.choices == s.states)
	// A policy that is about to be replaced says little of how the good ones mix,
	// and with long rows they often mix well.
	passing := s.sliced.Entries() > 8*int64(s.states) && (s.Rounds == 1 || s.last.changed > s.states/16)
	staying := s.staysWithSweeps()
	switch {
	case passing:
		enough, settled = 4, false
	case staying:
		enough, settled = 2*enough, false
	case s.Rounds == 1 && s.last.changed == 0:
		enough = max(enough, window) // to tell at once if they are slow
	}
	s.sliced.Load(s.residual, s.Estimate.Mid(), width)
	span, level, done := 1.0, 0.0, 0
	s.gain = s.Estimate.Mid()
	for ; span > target && (done < enough || settled) && ctx.Err() == nil && (staying || !s.slow); done++ {
		extent := s.sliced.Sweep(step*s.rateUnit, (1-s.problem.Discount)/s.rateUnit, level)
		if !passing {
			s.judgeSweep(extent.Width() / span)
		}
		span, level = extent.Width(), extent.Mid()
		s.gain, s.Work = s.gain+width*level, s.Work+s.sweepWork()
	}
	s.sufficed = span <= target
	s.addSingle(step * width)
}

// addSingle adds a multiple of the solution to h, and returns the solution's top and span.
func (s *Search) addSingle(factor float64) (top, span float64) {
	ofX, ofH := s.sliced.AddTo(s.h, factor)
	s.knownExtent = &ofH
	return ofX.Upper, ofX.Width()
}

// solveInSingle is solve's work, and tells whether it could be done.
func (s *Search) solveInSingle(ctx context.Context, allowed float64) bool {
	mid, width, sigma := s.Estimate.Mid(), s.Estimate.Width(), s.shift*s.fastest
	want := max(s.accuracy(allowed/width), surestSolve)
	// While a solve has cost less than the rest of its round, more digits are a
	// bargain. They are what keeps a wild policy from leading to another.
	cheap, plenty := int((s.last.work+s.packWork/2)/s.productWork()), min(want, max(allowed/width/16, finestSolve))
	if s.stuck == 0 && s.solves > 0 {
		plenty = max(plenty, want/32)
	}
	metAt := 0
	enough := func(reached float64, products int) bool {
		if !(reached <= plenty || reached <= want && products >= cheap) {
			return false
		}
		metAt = cmp.Or(metAt, products)
		return reached < finestSolve || products > 4*metAt+8 || !s.isUneven()
	}
	equation := sliced.Equation{Shift: (1 - s.problem.Discount + sigma) / s.rateUnit, Enough: enough, Limit: singleLimit}
	level, reached := s.solveSliced(ctx, equation, max(want, 0.02))
	if s.krylovFailed {
		s.setbacks++
	}
	if !(reached < 0.9) {
		return false
	}
	top, span := s.addSingle(width / s.rateUnit)
	s.gain = mid + width*(level+sigma*top/s.rateUnit)
	s.noteChange(width*span/s.rateUnit, sigma)
	return true
}

// isUneven reports whether a solve that is good on average still leaves too much
// in a few states: enough to hold up the width, or to reach more than half the way down
// to where sweeps ended. The next policy could then hold a cycle that earns no more than
// that, and one such trap breeds others.
func (s *Search) isUneven() bool {
	level, residual := s.sliced.Remainder()
	width := s.Estimate.Width()
	if s.last.gained < width/8 && residual.Width() > 0.5 {
		return true
	}
	if s.left == nil {
		return false
	}
	room := s.Estimate.Mid() + width*level - s.left.lower
	return room > 0 && -width*residual.Lower > room/2
}

// watchSingle gives single precision up when the rounds no longer gain what they should.
func (s *Search) watchSingle() {
	width := s.Estimate.Width()
	atLimit := s.shift == leastSingleShift && s.drag > width/4
	if s.stuck > 0 && (atLimit || s.drag > 0 && s.last.gained < width/8 && s.drag < width/8) {
		s.setbacks++
	}
	if s.setbacks >= 3 || s.stuck > 60 || !(width < math.MaxFloat64) {
		s.giveUpSingle()
	}
}

func (s *Search) giveUpSingle() {
	s.double, s.sliced, s.groups, s.krylovFailed = true, nil, nil, false
	// The simple preconditioner is much like the one that has just fallen short.
	s.coarse, s.priceFine = true, math.MaxFloat64
}
