package solve

// The discounted value. The search is the one for the average: it keeps only the
// differences of the values, so a discount near 1 costs it neither time nor
// digits. A rounding error in any residual, though, counts 1/(1−α) times in the
// bound of every state. Where that is too much for a state of small value, each
// end of the interval gets a vector of its own, which absorbs the errors where
// they arise.

import (
	"github.com/longrun-mdp/longrun/internal/search"
)

func (r *run) solveDiscounted() {
	p, s := r.problem, r.searchWhole()
	defer func() {
		r.count(s.Used, s.Rounds)
		r.lesson = s.Lesson(s.Vector().High, 1)
	}()
	s.Run(r.ctx, r.valueGoal(firstShare))
	if r.offerVector(s.Vector(), s.Policy); r.over() {
		return
	}
	s.AfterRound = r.report
	none := func(float64) float64 { return 0 }
	s.SeekBound(+1, none, 2)
	s.Run(r.ctx, r.valueGoal(secondShare))
	above := s.Snapshot()
	s.SeekBound(-1, none, 2)
	s.Run(r.ctx, r.valueGoal(secondShare))
	r.offer(p.Values(r.ctx, s.Vector(), above, s.Policy, r.threads()), s.Policy)
	for _, bits := range search.WideBits {
		if r.over() {
			break
		}
		if found, ok := r.widen(p, s.Policy, bits); ok {
			r.offerVector(found.h, found.policy)
		}
	}
}

// valueGoal aims at the narrowest tolerance of any state.
func (r *run) valueGoal(share float64) search.Goal {
	p, nearZero := r.problem, 0.0
	return func(s *search.Search) float64 {
		mid, atStart := s.Estimate.Mid(), 0.0
		for _, start := range r.opt.Start {
			atStart += start.Probability * s.Value(start.State, mid)
		}
		// Far from the start's tolerance, a pass over all states is not worth its cost.
		atStart = p.Part.Sum(atStart)
		if rough := share * (1 - p.Discount) * r.tolerance.around(atStart, nearZero); nearZero > 0 && s.Estimate.Width() > 1e3*rough {
			return rough
		}
		nearZero = r.tolerance.nearZero(p, s.Policy)
		allowed := r.tolerance.around(atStart, nearZero)
		for state := range p.States() {
			if a := r.tolerance.around(s.Value(state, mid), nearZero); a < allowed {
				allowed = a
			}
		}
		return share * (1 - p.Discount) * p.Part.Min(allowed)
	}
}
