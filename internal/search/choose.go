package search

// The choice of method, made on counted work and never on the clock. A search
// starts with the method that is cheapest to set up, and moves on when the work
// it has spent shows that the next one would repay its own set-up.

import (
	"context"
	"math"

	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/linalg"
)

const (
	// smallModel is the number of states up to which a factorisation always wins.
	smallModel = 64
	// krylovProductWork is the cost of a preconditioned product, in sweeps.
	krylovProductWork = 4
	// fusedPerUnit is how many dense multiply-adds take as long as one unit of work.
	fusedPerUnit = 12

	firstShift        = 1.0 / 1024
	leastKrylovShift  = 1e-11 // below these, rounding swamps a solve
	leastDirectShift  = 1e-26
	slowSweep, window = 0.85, 8
)

type chooser struct {
	// contraction is the product of the factors by which the last few sweeps
	// shrank the residuals' span.
	contraction    float64
	sweeps         int
	lastEvaluation int64
	krylovFailed   bool

	plan *linalg.Plan
	lu   *linalg.LU
	// onePolicy is true if the plan fits only the policy that it was made for.
	onePolicy bool
	// declinedAt is the budget at which the last analysis found no plan.
	declinedAt float64
}

func (s *Search) chooseFirstMethod() {
	s.method, s.shift, s.contraction = Sweeps, s.tune("shift", firstShift), 1
	switch {
	case s.Only != 0:
		s.method = s.Only
	case len(s.h) <= smallModel:
		s.method = Direct
	}
}

// sweepsAreSlow takes the factor of one sweep, and moves on if they are.
func (s *Search) sweepsAreSlow(factor float64) bool {
	s.contraction *= factor
	if s.sweeps++; s.sweeps%window != 0 {
		return false
	}
	if !(s.contraction < math.Pow(s.tune("slow", slowSweep), window)) {
		s.method = Krylov
	}
	s.contraction = 1
	return s.method != Sweeps
}

// reconsider settles the method for this round, once the policy is packed.
func (s *Search) reconsider(ctx context.Context) {
	if s.method == Direct && s.onePolicy && s.stale {
		s.lu = nil
	}
	switch {
	case s.method == Direct && s.lu == nil:
		if s.analyze(ctx, math.Inf(1), true); s.plan == nil {
			s.method = Krylov
			return
		}
	case s.method == Krylov && s.Only == 0:
		// A factorisation must beat the last round, or cost a fraction of all so far.
		budget := float64(max(s.lastEvaluation, s.Work/8))
		if s.onePolicy && s.stale {
			s.plan = nil
		}
		if s.plan == nil && s.Work > s.analysisWork() && budget > 4*s.declinedAt {
			s.analyze(ctx, 4*budget, s.krylovFailed)
			s.declinedAt = budget
		}
		if s.plan == nil || float64(planWork(s.plan)) > budget && !s.krylovFailed {
			return
		}
	default:
		return
	}
	s.method, s.krylov, s.incomplete = Direct, linalg.BiCGSTAB{}, linalg.Incomplete{}
	s.lu = linalg.NewLU(s.plan)
}

func (s *Search) analysisWork() int64 {
	return int64(s.tune("analysis", 200))*s.matrix.Work() + 4*s.passWork()
}

// analyze looks for a plan that serves every policy or, failing that and if
// allowed, the current one.
func (s *Search) analyze(ctx context.Context, budget float64, orOnePolicy bool) {
	g := graph.Graph{Rows: &s.problem.Rows}
	if s.plan = nil; !s.onePolicy {
		s.plan = linalg.Analyze(ctx, g, budget*fusedPerUnit, s.FactorMemory)
	}
	if s.plan == nil && orOnePolicy && s.problem.Choices() > len(s.h) {
		g.Policy = s.Policy
		s.plan = linalg.Analyze(ctx, g, budget*fusedPerUnit, s.FactorMemory)
		s.onePolicy = s.plan != nil
	}
	if s.plan != nil {
		dbg(" plan work %.3g bytes %d cost %d budget %g\n", s.plan.Work, s.plan.Bytes, planWork(s.plan), budget)
	} else {
		dbg(" no plan, budget %g\n", budget)
	}
}

// planWork is the cost of a factorisation and its solves.
func planWork(p *linalg.Plan) int64 { return int64(p.Work/fusedPerUnit) + 2*p.Entries() }

// adaptShift lengthens the horizon: quickly if it is what holds the search back,
// slowly while the policy is still changing for other reasons.
func (s *Search) adaptShift() {
	switch {
	case s.drag == 0:
	case s.last.changed == 0:
		s.shift /= 4096
	case s.drag > 0.1*s.Estimate.Width():
		s.shift /= s.tune("fast", 16)
	default:
		s.shift /= s.tune("gentle", 2)
	}
	if s.method == Direct {
		s.shift = max(s.shift, leastDirectShift)
	} else {
		s.shift = max(s.shift, leastKrylovShift)
	}
}

// isExact reports whether evaluation is as exact as it can become.
func (s *Search) isExact() bool { return s.method == Direct && s.shift == leastDirectShift }

// fastestRate returns the largest rate at which any choice leaves its state, or
// 1 if none does.
func fastestRate(p *check.Problem) float64 {
	fastest := 0.0
	for state := range p.States() {
		first, end := p.ChoicesOf(state)
		for c := first; c < end; c++ {
			fastest = max(fastest, leavingRate(p, state, c))
		}
	}
	if fastest == 0 {
		return 1
	}
	return fastest
}

func leavingRate(p *check.Problem, state, c int) float64 {
	next, weight := p.Row(c)
	leaving := 0.0
	for k, t := range next {
		if int(t) != state {
			leaving += weight[k]
		}
	}
	return leaving*rateScale(p, c) + (1 - p.Discount)
}
