package search

// When single-precision Krylov gets the help of a chain of groups. It is tried once
// solves grow long, if that chain is cheap to factorise, and kept while it pays.

import (
	"context"
	"math"

	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/linalg"
	"github.com/longrun-mdp/longrun/internal/sliced"
)

// Groups are tried when a solve is on course for more than longSolve products.
const groupSize, longSolve = 64, 192

type grouping struct {
	groups      *sliced.Groups
	groupsLU    *linalg.LU
	triedGroups bool
	// saved is what they have saved, had each solve been a long one. Longer solves
	// without them add to it, so that they get another turn.
	saved int64
}

// solveSliced solves for the residuals, and counts the work.
func (s *Search) solveSliced(ctx context.Context, e sliced.Equation, want float64) (level, reached float64) {
	if s.groupsPay() {
		if level, reached = s.solveWithGroups(ctx, e, want); reached <= want {
			return level, reached
		}
	}
	enough, best, restart := e.Enough, 1.0, false
	e.Enough = func(reached float64, products int) bool {
		if best = min(best, reached); enough(reached, products) {
			return true
		}
		if products >= longSolve/2 && best > math.Pow(want, float64(products)/longSolve) && !s.triedGroups && s.part == nil {
			s.makeGroups(ctx)
			restart = s.groupsPay()
		}
		return restart
	}
	s.sliced.Load(s.residual, s.Estimate.Mid(), s.Estimate.Width())
	level, reached, products := s.sliced.Solve(ctx, e)
	if s.countKrylov(int64(products+2)*s.productWork(), reached, want); restart {
		e.Enough = enough
		return s.solveSliced(ctx, e, want)
	}
	s.saved += max(s.lastKrylov-longSolve*s.productWork(), 0) / 2
	return level, reached
}

func (s *Search) groupsPay() bool { return s.groups != nil && s.saved >= 0 }

func (s *Search) solveWithGroups(ctx context.Context, e sliced.Equation, want float64) (level, reached float64) {
	productWork, long := 2*s.productWork()+s.groupsLU.Entries(), longSolve*s.productWork()
	e.Groups, e.Limit = s.groups, int((s.saved+long)/productWork)
	s.sliced.Load(s.residual, s.Estimate.Mid(), s.Estimate.Width())
	s.factoriseGroups(ctx, e.Shift)
	level, reached, products := s.sliced.Solve(ctx, e)
	s.countKrylov(int64(products+6)*productWork+planWork(s.groupsLU.Plan), reached, want)
	if s.saved -= s.lastKrylov; reached <= want {
		s.saved = min(s.saved+long, 2*long)
	}
	return level, reached
}

func (s *Search) makeGroups(ctx context.Context) {
	long := longSolve * s.productWork()
	if s.triedGroups = true; !s.levels.IsFlat() {
		return
	}
	s.saved, s.Work = long, s.Work+2*s.passWork()
	groups := s.sliced.Group(groupSize)
	if plan := linalg.Analyze(ctx, graph.Graph{Rows: &groups.Chain}, float64(fusedPerUnit*long/16), s.FactorMemory); plan != nil {
		s.groups, s.groupsLU = groups, linalg.NewLU(plan)
		groups.Solve = s.groupsLU.Solve
	}
}

func (s *Search) factoriseGroups(ctx context.Context, shift float64) {
	s.sliced.Coarsen(s.groups)
	c := &s.groups.Chain
	a := &linalg.Matrix{Start: c.RowStart, Lower: make([]int32, c.States()), Next: c.Next, Rate: c.Weight, Shift: shift, Threads: s.Threads}
	_ = s.groupsLU.Factor(ctx, a) // a solve whose context has ended is discarded
}
