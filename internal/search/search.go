// Package search looks for a policy and a vector h whose residuals are nearly
// constant, which is what package check needs to close an interval. Nothing here
// is trusted, so it may be as inexact as pays.
//
// Each round improves the policy against h, then moves h toward that policy's
// bias by solving, more or less exactly,
//
//	(σ + I − P) x = residual − gain,   h ← h + x.
//
// The new residuals are averages of the old ones, so the least never falls. The
// shift σ > 0 makes the system solvable for periodic and multichain policies
// alike. A large σ is value iteration, σ → 0 is policy iteration, and in between
// lies Bertsekas and Ioffe's λ-policy iteration, with a horizon of 1/σ steps.
//
// The residuals become constant only if the optimal gain is the same in all
// states, or there is a discount. The caller splits other models first.
package search

import (
	"context"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/accurate"
	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/memory"
	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/internal/partition"
	"github.com/longrun-mdp/longrun/mdp"
)

// A Method is a way to move h. Methods combine as a set.
type Method uint8

const (
	Sweeps Method = 1 << iota
	Krylov
	Direct
	// Wide is policy iteration in as many bits as it takes.
	Wide
)

// Settings configures a search.
type Settings struct {
	// Only forces Sweeps, Krylov or Direct. Zero chooses by counted work.
	Only    Method
	Threads par.Threads
	// FactorMemory limits a factorisation. Zero means half of what is free.
	FactorMemory int64
	// Grounded holds h at zero in state 0.
	Grounded bool
	// AfterRound, if not nil, is called when Estimate and Policy are fresh.
	AfterRound func(*Search)
}

// A Goal returns the width at which an estimate is good enough.
type Goal func(*Search) float64

// A Search is resumable: each Run goes on from where the last one ended.
type Search struct {
	Policy []int32
	// Estimate spans the policy's least residual and the greatest of any choice.
	Estimate mdp.Interval
	Rounds   int
	Used     Method
	// Work counts operations, in units of about one transition of a sweep.
	Work int64

	Settings
	problem *check.Problem
	part    *partition.Part
	size
	// The vector is base + h. Once base is not nil, reward holds the residuals
	// against base, so that h is sought for the same problem in smaller numbers.
	base, h []float64
	// knownExtent is that of h, or nil.
	knownExtent *mdp.Interval
	// rowWork is the cost of evaluating a typical choice.
	rowWork  int64
	reward   []float64
	sign     float64
	margin   margin
	residual []float64 // of the policy
	last     improvement
	// firstWidth and narrowest are the first and the least width of the estimate.
	firstWidth, narrowest float64
	cold                  bool // h is still zero
	improved              bool // the policy and residuals are those of this h
	stale                 bool // the policy has changed since it was packed
	// checked is the checker's interval, if the last run ended on one.
	checked *mdp.Interval
	shortlist
	sharing
	evaluator
	lookahead
	leaper
}

// New starts a search from h = 0.
func New(p *check.Problem, settings Settings) *Search {
	n := p.States()
	s := &Search{
		Policy: make([]int32, n), Settings: settings, problem: p,
		h: memory.Make[float64](p.Part.Length(n))[:n], residual: memory.Make[float64](n), reward: p.Reward, sign: p.Sign, stale: true,
		narrowest: math.Inf(1), cold: true,
	}
	s.measure()
	s.chooseFirstMethod()
	return s
}

// StartFrom replaces h = 0 in a new search.
func (s *Search) StartFrom(h []float64) {
	copy(s.h, h)
	s.cold, s.fastest = false, fastestRate(s.problem)
}

// Vector returns the current vector. It changes as the search goes on.
func (s *Search) Vector() *check.Vector {
	if s.base == nil {
		return &check.Vector{High: s.withGhosts(s.h)}
	}
	return &check.Vector{High: s.withGhosts(s.base), Low: s.withGhosts(s.h)}
}

// Method returns the method in use.
func (s *Search) Method() Method { return s.method }

// Run searches until the estimate meets the goal, and reports whether it did. It
// gives up when ctx ends or when double precision makes no more progress.
func (s *Search) Run(ctx context.Context, goal Goal) bool { return s.run(ctx, goal, false) }

// RunWhileQuick is Run, but also gives up once the graph is worth analysing.
func (s *Search) RunWhileQuick(ctx context.Context, goal Goal) bool { return s.run(ctx, goal, true) }

func (s *Search) run(ctx context.Context, goal Goal, quick bool) bool {
	progress := newProgress(s.states)
	s.spotLine(ctx)
	s.checked = nil
	for {
		if !s.improved {
			s.improve()
			s.watchWidth()
			s.watchSweeps()
		}
		if s.AfterRound != nil {
			s.AfterRound(s)
		}
		width, allowed := s.Estimate.Width(), goal(s)
		level := max(math.Abs(s.Estimate.Lower), math.Abs(s.Estimate.Upper))
		switch {
		case width <= allowed && (!s.short || s.passesCheck(ctx, allowed)):
			return true
		case s.short && (width <= allowed || width <= roundoff*level):
			s.rivals, s.improved = nil, false
		case ctx.Err() != nil, !(width <= math.MaxFloat64), width <= roundoff*level:
			return false
		case quick && s.mayNeedSplitting(ctx):
			return false
		case s.Only != Sweeps && progress.stalled(s), s.outOfMethods(&progress):
			return false
		case width <= roundoff*(level+s.fastest*s.last.spread):
			s.rebase()
			progress.rebases++
		default:
			s.evaluate(ctx, allowed)
		}
	}
}

// passesCheck lets the checker's pass, which the caller needs anyway, stand in for a full one.
func (s *Search) passesCheck(ctx context.Context, allowed float64) bool {
	if s.problem.Discount < 1 || s.Grounded {
		return false
	}
	if gain := s.Check(ctx); gain.Width() <= allowed {
		s.checked = &gain
	}
	return s.checked != nil
}

// Check returns the checker's interval for the vector and the policy.
func (s *Search) Check(ctx context.Context) mdp.Interval {
	if s.checked != nil {
		return *s.checked
	}
	return s.problem.Gain(ctx, s.Vector(), s.Policy, s.Threads)
}

// roundoff is the relative noise that a residual may carry.
const roundoff = 0x1p-49

// progress tells a search that is stuck from one that is slow.
type progress struct {
	best, previous       float64
	sinceBest, unchanged int
	rebases, patience    int
}

func newProgress(states int) progress {
	return progress{best: math.Inf(1), patience: min(40+2*states, 400)}
}

func (p *progress) stalled(s *Search) bool {
	width := s.Estimate.Width()
	if p.sinceBest++; width < 0.9*p.best {
		p.best, p.sinceBest, p.rebases = width, 0, 0
	}
	if p.unchanged++; s.last.gained > s.drag/8 && s.last.changed > 0 || width < 0.9*p.previous || !s.isExact() {
		p.unchanged = 0
	}
	p.previous = width
	return p.sinceBest > p.patience || p.unchanged > 3 || p.rebases > 12
}

// A margin makes every residual worse than it is, so that a vector found for the
// changed rewards passes the checker's test of sign for the true ones.
type margin struct {
	side     float64 // +1 for a vector above the values, −1 for one below
	flat     func(value float64) float64
	rounding float64
}

// SeekBound turns the search to a vector that lies strictly above the values
// (side +1) or below those of its policy (side −1). Each reward moves by
// flat of its state's present value, plus so many times the checker's allowance for rounding.
func (s *Search) SeekBound(side float64, flat func(value float64) float64, rounding float64) {
	s.margin, s.narrowest, s.shift = margin{side, flat, rounding}, math.Inf(1), max(s.shift, leastKrylovShift)
	s.rebase()
}

// Snapshot returns a copy of the current vector.
func (s *Search) Snapshot() *check.Vector {
	v := s.Vector()
	return &check.Vector{High: slices.Clone(v.High), Low: slices.Clone(v.Low)}
}

// rebase moves the leading digits of the vector into base. This is iterative
// refinement: what is left for h is small, so its rounding errors are too.
func (s *Search) rebase() {
	p := s.problem
	if s.base == nil {
		s.base, s.reward, s.sign = make([]float64, p.States(), p.Part.Length(p.States())), make([]float64, p.Choices()), 1
	}
	common := 0.0
	if p.Discount < 1 {
		common = s.Estimate.Mid() / (1 - p.Discount)
	}
	for i, x := range s.h {
		sum, first := accurate.TwoSum(s.base[i], x)
		sum, second := accurate.TwoSum(sum, common)
		s.base[i], s.h[i] = sum, first+second
	}
	s.Estimate, s.improved, s.rivals, s.knownExtent, s.checked = mdp.Interval{}, false, nil, nil, nil
	base := &check.Vector{High: s.fill(s.base)}
	s.Threads.For(s.split(), func(lo, hi int) {
		for state := lo; state < hi; state++ {
			first, end := p.ChoicesOf(state)
			for c := first; c < end; c++ {
				residual := p.Residual(state, c, base)
				s.reward[c] = residual.Mid()
				if m := s.margin; m.side != 0 && !(s.Grounded && state == 0) {
					s.reward[c] += m.side * (m.flat(s.base[state]) + m.rounding*residual.Width())
				}
				if p.Duration != nil {
					s.reward[c] *= p.Duration[c]
				}
			}
		}
	})
	s.Work += 2 * s.passWork()
}

func (s *Search) passWork() int64 { return int64(s.transitions + 2*s.choices) }

func (s *Search) split() par.Split {
	return par.NewSplit(len(s.h), int64(s.problem.Transitions()+2*s.problem.Choices()))
}

// Value returns the discounted value of a state, were all residuals equal to one number.
func (s *Search) Value(state int, residual float64) float64 {
	value := s.h[state] + residual/(1-s.problem.Discount)
	if s.base != nil {
		value += s.base[state]
	}
	return value
}

// Base returns the value of a state from which its margin was computed.
func (s *Search) Base(state int) float64 { return s.base[state] }
