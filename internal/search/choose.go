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
	"github.com/longrun-mdp/longrun/internal/sliced"
)

const (
	// Up to smallModel states a factorisation always wins, and up to tinyModel it
	// needs no ordering.
	smallModel, tinyModel = 64, 24
	// Below shallowModel states, no trap is deep.
	shallowModel = 1000
	// krylovProductWork is the cost of a preconditioned product, in sweeps.
	krylovProductWork = 4
	// fusedPerUnit is how many dense multiply-adds take as long as one unit of work.
	fusedPerUnit = 12

	firstShift = 1.0 / 1024
	// Only a settled policy goes below safeShift. Under any other, traps would
	// make h so large that its digits are lost.
	safeShift        = 1e-9
	leastKrylovShift = 1e-11 // below these, rounding swamps a solve
	leastDirectShift = 1e-26
)

type chooser struct {
	lastEvaluation        int64
	lastKrylov, allKrylov int64
	solves                int
	krylovFailed          bool

	plan *linalg.Plan
	lu   *linalg.LU
	band *linalg.Band
	// piecewise is true while policies are taken to fall into small or thin components,
	// so that each has a band of its own. tooWide is true once a band has failed.
	piecewise, tooWide bool
	// onePolicy is true if the plan fits only the policy that it was made for.
	onePolicy bool
	// declinedAt is the budget at which the last analysis found no plan.
	declinedAt float64
}

func (s *Search) chooseFirstMethod() {
	s.method, s.shift, s.contraction = Sweeps, firstShift, 1
	switch {
	case s.Only != 0:
		s.method = s.Only
	case s.part != nil:
	case len(s.h) <= tinyModel:
		s.method, s.band = Direct, linalg.NewBand(graph.Ascending(len(s.h)))
	case len(s.h) <= smallModel:
		s.method = Direct
	}
}

// arrange orders the states when a search first needs Krylov, and sees what suits them.
func (s *Search) arrange(ctx context.Context) {
	if s.method != Krylov || s.levels != nil || s.double {
		return
	}
	if s.part != nil {
		s.arrangePart(ctx)
		return
	}
	if s.sliced = nil; s.Only == 0 && s.seldomBranches() && !s.tooWide {
		s.method, s.piecewise = Direct, true
		return
	}
	if s.levels = s.knownLevels; s.levels == nil {
		var err error
		if s.levels, err = graph.FindLevels(ctx, &s.problem.Rows, int32(s.bestState())); err != nil {
			s.double = true
			return
		}
		s.Work += s.passWork()
	}
	narrow := !sliced.Suits(s.levels) && len(s.h) > smallModel
	if s.double = narrow || len(s.h) > sliced.MaxStates; narrow && s.Only == 0 && !s.tooWide {
		s.method, s.band = Direct, linalg.NewBand(s.levels.States)
	} else if 2*s.levels.Missed > len(s.h) && s.Only == 0 && !s.tooWide {
		s.method, s.piecewise = Direct, true
	}
}

// spotLine spares a small, thin model the sweeps that would show it to be slow.
func (s *Search) spotLine(ctx context.Context) {
	if s.Rounds > 0 || s.method != Sweeps || s.Only != 0 || s.part != nil || s.states > 2000 || s.rowWork > 8 {
		return
	}
	if s.knownLevels, _ = graph.FindLevels(ctx, &s.problem.Rows, 0); s.knownLevels != nil && !sliced.Suits(s.knownLevels) {
		s.method = Krylov // which arrange will turn into elimination
	}
}

// mayNeedSplitting reports signs that the gain differs by state: what a short
// horizon leaves in the residuals does not shrink as the horizon grows.
func (s *Search) mayNeedSplitting(ctx context.Context) bool {
	if s.arrange(ctx); s.method == Sweeps {
		return s.Only != 0
	}
	if s.Only != 0 || s.levels == nil || 8*s.levels.Missed > s.states || s.krylovFailed || s.setbacks > 0 || s.Rounds > 128 {
		return true
	}
	// States out of reach are a reason to look sooner, unless the search is nearly done.
	beyond := s.states - s.levels.Reached
	sooner := (beyond > s.states/2 || beyond > 0 && s.solves > 1) && s.narrowest > s.firstWidth/256
	return s.drag > s.narrowest/4 && (s.shift <= leastSingleShift || sooner)
}

// reconsider settles the method for this round, once the policy is packed.
func (s *Search) reconsider(ctx context.Context) {
	if s.onePolicy && s.stale {
		s.plan, s.lu = nil, nil
	}
	switch {
	case s.piecewise && (s.stale || s.band == nil):
		s.orderPolicy(ctx)
	case s.method == Krylov && s.triedGroups && !s.groupsPay() && !s.tooWide && s.Only == 0:
		// What makes solves long may be many small components, each slow in itself.
		s.method, s.piecewise = Direct, true
		s.orderPolicy(ctx)
	case s.method == Krylov:
		s.considerDirect(ctx)
	case s.method == Direct && s.lu == nil && s.band == nil:
		budget := math.Inf(1)
		if s.Only == 0 && s.allKrylov > 0 {
			budget = 4 * s.declinedAt
		}
		if s.analyze(ctx, budget, true); s.plan == nil {
			s.method, s.onePolicy = Krylov, false
		} else {
			s.lu = linalg.NewLU(s.plan)
		}
	}
}

// orderPolicy makes a band that takes the policy's strong components one by one,
// each before those that it leads to. It gives up on a large one that branches.
func (s *Search) orderPolicy(ctx context.Context) {
	const largeComponent = 2000
	s.Work += 8 * s.policyWork()
	parts, err := graph.Graph{Rows: &s.problem.Rows, Policy: s.Policy}.Components(ctx)
	if err != nil {
		s.giveUpBand()
		return
	}
	members, order := parts.Members(), make([]int32, 0, len(s.h))
	for part := range parts.Count {
		if order = append(order, members.At(part)...); len(members.At(part)) > largeComponent && !s.seldomBranches() {
			s.giveUpBand()
			return
		}
	}
	s.band = linalg.NewBand(order)
}

func (s *Search) seldomBranches() bool { return 4*s.transitions < 5*s.choices }

func (s *Search) giveUpBand() { s.band, s.method, s.piecewise, s.tooWide = nil, Krylov, false, true }

// considerDirect moves from Krylov to a factorisation if that would beat the last
// round, or cost a fraction of all rounds so far.
func (s *Search) considerDirect(ctx context.Context) bool {
	atLimit := s.shift == leastKrylovShift && s.drag > s.Estimate.Width()/4
	budget, round := float64(max(s.lastKrylov, s.allKrylov/8)), float64(krylovProductWork*s.policyWork())
	if !s.double {
		budget = float64(max(s.allKrylov/int64(max(s.solves, 2)), s.allKrylov/16))
	}
	if s.krylovFailed || atLimit {
		budget = max(4*budget, trialLimit*round)
	}
	analysis := 25*round + 20*float64(s.passWork())
	if s.Only != 0 || s.part != nil || s.levels == nil || budget < 16*round || float64(s.allKrylov) < analysis && !s.krylovFailed && !atLimit {
		return false
	}
	if s.plan == nil && budget > 4*s.declinedAt {
		desperate := s.double && s.declinedAt > 0 && (s.krylovFailed || atLimit)
		if desperate || s.guessPlanWork() <= 2*budget {
			s.analyze(ctx, 2*budget, desperate)
		}
		s.declinedAt = budget
	}
	if s.plan == nil || float64(planWork(s.plan)) > budget {
		return false
	}
	s.method, s.iterative, s.lu = Direct, iterative{}, linalg.NewLU(s.plan)
	return true
}

// guessPlanWork takes the widest level for the largest separator.
func (s *Search) guessPlanWork() float64 {
	widest := float64(s.levels.Widest())
	return 16*widest*widest*widest/fusedPerUnit + float64(len(s.h))*min(1500, 16*widest)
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
}

// policyEntries counts the transitions of the policy in the matrix.
func (s *Search) policyEntries() int64 {
	if s.sliced != nil {
		return s.sliced.Entries()
	}
	return int64(len(s.matrix.Next))
}

func (s *Search) policyWork() int64 { return s.policyEntries() + 2*int64(len(s.h)) }

// planWork is the cost of a factorisation and its solves.
func planWork(p *linalg.Plan) int64 { return int64(p.Work/fusedPerUnit) + 2*p.Entries() }

// adaptShift lengthens the horizon: quickly if it is what holds the search back,
// slowly while the policy is still changing for other reasons.
func (s *Search) adaptShift() {
	switch {
	case s.drag == 0:
	case s.last.changed == 0:
		s.shift /= 4096
	case s.drag > s.last.gained/8:
		s.shift /= 16
	case s.states < shallowModel:
		s.shift = max(s.shift/32, min(s.shift, safeShift))
	default:
		s.shift = max(s.shift/4, min(s.shift, safeShift))
	}
	switch {
	case s.method == Direct:
		s.shift = max(s.shift, leastDirectShift)
	case s.inSingle():
		s.shift = max(s.shift, leastSingleShift)
	default:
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
	if fastest = p.Part.Max(fastest); fastest == 0 {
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
