package solve

// The discounted value. The search is the one for the average: it keeps only the
// differences of the values, so a discount near 1 costs it neither time nor
// digits. A rounding error in any residual, though, counts 1/(1−α) times in the
// bound of every state. Where that is too much for a state of small value, each
// end of the interval gets a vector of its own, which absorbs the errors where
// they arise.

import (
	"math"

	"github.com/longrun-mdp/longrun/internal/search"
	"github.com/longrun-mdp/longrun/mdp"
)

func (r *run) solveDiscounted() {
	p, s := r.problem, r.searchWhole()
	defer func() { r.count(s.Used, s.Rounds) }()
	s.Run(r.ctx, r.valueGoal(firstShare))
	if r.offerVector(s.Vector(), s.Policy); r.over() {
		return
	}
	s.AfterRound = r.report
	s.SeekBound(+1, 0, 2)
	s.Run(r.ctx, r.valueGoal(secondShare))
	above := s.Snapshot()
	s.SeekBound(-1, 0, 2)
	s.Run(r.ctx, r.valueGoal(secondShare))
	r.offer(p.Values(s.Vector(), above, s.Policy, r.threads()), s.Policy)
	for _, bits := range search.WideBits {
		if r.over() {
			break
		}
		if found, ok := r.widen(p, s.Policy, bits); ok {
			r.offerVector(found.h, found.policy)
		}
	}
}

// valueGoal aims at the tolerance of the state whose value is nearest zero.
func (r *run) valueGoal(share float64) search.Goal {
	p := r.problem
	return func(s *search.Search) float64 {
		least, mid, atStart := math.Inf(1), s.Estimate.Mid(), 0.0
		for state := range p.States() {
			if size := math.Abs(s.Value(state, mid)); size < least {
				least = size
			}
		}
		for _, start := range r.opt.Start {
			atStart += start.Probability * s.Value(start.State, mid)
		}
		least = min(least, math.Abs(atStart))
		allowed := max(r.tolerance.awayFromZero(mdp.Interval{Lower: least, Upper: least}), r.tolerance.nearZero(p, s.Policy)/2)
		if least > allowed {
			allowed = r.tolerance.awayFromZero(mdp.Interval{Lower: least, Upper: least})
		}
		return share * (1 - p.Discount) * allowed
	}
}
