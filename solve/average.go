package solve

// The long-run average. Most models have one optimal gain for all states, and
// many close in a few sweeps, so the graph is analysed only when sweeps are slow.

import (
	"math"
	"math/big"

	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/graph"
	"github.com/longrun-mdp/longrun/internal/search"
	"github.com/longrun-mdp/longrun/mdp"
)

// A proof is what the checker made of a vector, for a problem of constant gain.
type proof struct {
	h      *check.Vector
	policy []int32
	gain   mdp.Interval
	// wideGain is an estimate as wide as h, if that is wide.
	wideGain *big.Float
}

func (r *run) solveAverage() {
	if r.problem.Part != nil {
		r.solveShared()
	} else if ends, split := r.solveAsOne(); split {
		r.solveMultichain(ends)
	}
}

// solveAsOne looks for one gain for all states, and tells if the model must be
// split into its end components instead.
func (r *run) solveAsOne() (ends graph.EndComponents, split bool) {
	p, s := r.problem, r.searchWhole()
	defer func() { r.count(s.Used, s.Rounds) }()
	offer := func(found proof) {
		if r.offer([]mdp.Interval{found.gain}, found.policy) <= 1 {
			r.bias = r.biasOf(found.h)
			r.lesson = s.Lesson(r.bias, p.Sign)
		}
	}
	closed := s.RunWhileQuick(r.ctx, r.goal(p, firstShare))
	if closed || r.ctx.Err() != nil {
		if offer(r.prove(s)); r.over() {
			return ends, false
		}
	}
	ends, err := graph.FindEndComponents(r.ctx, &p.Rows)
	if err != nil || ends.Count > 1 {
		offer(r.prove(s))
		return ends, !r.over()
	}
	offer(r.refine(p, s, 1))
	for _, bits := range search.WideBits {
		if r.over() {
			break
		}
		if found, ok := r.widen(p, s.Policy, bits); ok {
			offer(found)
		}
	}
	// Transient states may be all that is ill-conditioned.
	return ends, !r.over() && ends.Outside != nil
}

// A search aims inside the tolerance, to leave room for the checker's allowance
// for rounding: first a little, then a lot.
const firstShare, secondShare = 0.95, 0.05

func (r *run) goal(p *check.Problem, share float64) search.Goal {
	nearZero := math.Inf(1)
	return func(s *search.Search) float64 {
		if !s.Estimate.Contains(0) {
			return share * r.tolerance.awayFromZero(s.Estimate)
		}
		// This takes a pass over the policy, and far from the goal an old figure will do.
		if s.Estimate.Width() < 1e6*nearZero {
			nearZero = r.tolerance.nearZero(p, s.Policy)
		}
		return share * nearZero
	}
}

func (r *run) prove(s *search.Search) proof {
	return proof{h: s.Vector(), policy: s.Policy, gain: s.Check(r.ctx)}
}

// meets reports whether a proof is within a share of the tolerance.
func (r *run) meets(p *check.Problem, found proof, share float64) bool {
	return found.gain.Width() <= share*r.tolerance.allowed(found.gain, p, found.policy)
}

// refine runs a search until the checker is within a share of the tolerance, or
// double precision can do no more.
func (r *run) refine(p *check.Problem, s *search.Search, share float64) proof {
	closed := s.Run(r.ctx, r.goal(p, share*firstShare))
	found := r.prove(s)
	if closed && !r.meets(p, found, share) {
		s.Run(r.ctx, r.goal(p, share*secondShare))
		found = r.prove(s)
	}
	return found
}

// widen solves a problem in wide arithmetic, unless it is too large for that.
func (r *run) widen(p *check.Problem, policy []int32, bits uint) (found proof, ok bool) {
	if r.opt.doublesOnly || p.Part != nil {
		return found, false
	}
	w := search.NewWide(r.ctx, p, policy, bits)
	if w == nil {
		return found, false
	}
	r.count(search.Wide, 0)
	h := w.Solve(r.ctx, 0)
	if h == nil {
		return found, false
	}
	return proof{h, w.Policy, p.Gain(r.ctx, h, w.Policy, r.threads()), w.Gain(h)}, true
}

// biasOf rounds sign·(h − h[first start state]), reusing the storage of h.
func (r *run) biasOf(h *check.Vector) []float64 {
	high, low := r.atOrigin(func(s int) float64 { return h.High[s] }), 0.0
	if h.Low != nil {
		low = r.atOrigin(func(s int) float64 { return h.Low[s] })
	}
	bias := h.High[:r.problem.States()]
	for s := range bias {
		x := h.High[s] - high
		if h.Wide != nil {
			x, _ = new(big.Float).Sub(h.Wide[s], h.Wide[r.opt.Start[0].State]).Float64()
		} else if h.Low != nil {
			x += h.Low[s] - low
		}
		bias[s] = r.problem.Sign*x + 0 // never −0
	}
	return bias
}
