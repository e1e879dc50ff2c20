package search

// One improvement looks a single step ahead, so news of a distant reward takes
// as many rounds as there are steps to it. Raising h in place, state by state
// outward from the best one, carries it the whole way in one pass. Raising a
// state until its residual equals the current gain never makes the greedy policy
// worse than the current one.

import (
	"context"
	"slices"

	"github.com/longrun-mdp/longrun/internal/graph"
)

type lookahead struct {
	solves int
	before *graph.Lists
	order  []int32
}

// lookAhead spends up to the cost of the last evaluation, and tells whether it did.
func (s *Search) lookAhead(ctx context.Context) bool {
	if s.solves++; s.solves <= int(s.tune("lookfrom", 2)) || s.last.changed == 0 || s.drag == 0 {
		return false
	}
	passes := int(s.tune("look", 0.5) * float64(s.lastEvaluation) / float64(2*s.last.work))
	if s.solves > int(s.tune("orderfrom", 8)) {
		passes = max(passes, 1)
		s.orderFromBest(ctx)
	}
	top := s.extent(s.h).Upper
	first := 0
	for pass := range passes {
		changed := 0
		for i := range s.h {
			if i%1024 == 0 && ctx.Err() != nil {
				return false
			}
			state := i
			if s.order != nil {
				state = int(s.order[i])
			} else if (pass+s.solves)%2 == 0 {
				state = len(s.h) - 1 - i
			}
			best := s.bestAction(state, top)
			s.Work += 2 * best.work
			if best.action != s.Policy[state] {
				s.Policy[state], s.stale = best.action, true
				changed++
			}
			if best.residual > s.gain {
				// The floor bounds the step of a state that hardly ever leaves.
				rate := leavingRate(s.problem, state, s.problem.Choice(state, int(best.action)))
				s.h[state] += (best.residual - s.gain) / max(rate, s.fastest/64)
				top = max(top, s.h[state])
			}
		}
		dbg("  look %d changed %d\n", pass, changed)
		if first = max(first, changed); changed <= first/int(s.tune("lookstop", 16)) {
			break
		}
	}
	return passes > 0
}

// orderFromBest lists the states by their distance to the one with the largest h.
func (s *Search) orderFromBest(ctx context.Context) {
	if s.before == nil {
		before, err := graph.Graph{Rows: &s.problem.Rows}.Predecessors(ctx)
		if err != nil {
			return
		}
		s.before = &before
	}
	best := int32(slices.Index(s.h, s.extent(s.h).Upper))
	if best < 0 || s.order != nil && s.order[0] == best {
		return
	}
	order, distance := s.before.Spread([]int32{best})
	for state, d := range distance {
		if d == graph.None {
			order = append(order, int32(state))
		}
	}
	s.order = order
}
