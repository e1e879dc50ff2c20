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
	// stuck counts the solves in a row that failed to halve the width.
	stuck     int
	lastWidth float64
	// upheavals counts the solves in a row that changed h by about its own size.
	upheavals, steerings int
	steered              bool
	// order and distance go outward from the best state, against the transitions.
	order, distance []int32
}

func (s *Search) watchWidth() {
	width := s.Estimate.Width()
	if s.stuck++; width < s.lastWidth/2 || s.method != Sweeps && s.drag == 0 {
		s.stuck = 0
	}
	if s.lastWidth = width; s.method == Sweeps && s.stuck > 3 {
		s.method, s.stuck = Krylov, 0
	}
}

// lookAhead spends up to the cost of the last evaluation, and tells whether it did.
func (s *Search) lookAhead(ctx context.Context) bool {
	if s.stuck < 1 || s.last.changed == 0 {
		return false
	}
	passes := int(s.lastEvaluation / (8 * s.last.work))
	if s.last.changed < len(s.h)/1024 {
		passes = max(passes, 1) // a thin front is creeping through the model
	}
	if s.stuck > 6 {
		passes = max(passes, 1)
		s.orderFrom(ctx, s.bestState(), 4)
	}
	top := s.extent(s.h).Upper
	for pass := range passes {
		changed, raised := 0, 0.0
		for i := range s.h {
			if i%1024 == 0 && ctx.Err() != nil {
				return false
			}
			state := i
			if s.order != nil {
				state = int(s.order[i])
			} else if (pass+s.stuck)%2 == 1 {
				state = len(s.h) - 1 - i
			}
			held := s.residualOf(s.problem.Choice(state, int(s.Policy[state])), s.h[state])
			best := s.bestAction(state, held, top)
			s.Work += 4 * best.work
			if best.action != s.Policy[state] {
				s.Policy[state], s.stale = best.action, true
				changed++
			}
			if best.residual > s.gain {
				// The floor bounds the step of a state that hardly ever leaves.
				rate := leavingRate(s.problem, state, s.problem.Choice(state, int(best.action)))
				step := (best.residual - s.gain) / max(rate, s.fastest/64)
				s.h[state] += step
				top, raised = max(top, s.h[state]), max(raised, step)
			}
		}
		s.moved += raised
		if changed <= s.last.changed/4 {
			break
		}
	}
	return passes > 0
}

func (s *Search) bestState() int { return max(0, slices.Index(s.h, s.extent(s.h).Upper)) }

// orderFrom lists the states by their distance to one.
func (s *Search) orderFrom(ctx context.Context, target, nearby int) {
	// The predecessors take as much memory as the policy's matrix, so they are not
	// kept, and an order from nearby will do.
	if s.order != nil && uint32(s.distance[target]) <= uint32(nearby) {
		return
	}
	before, err := graph.Graph{Rows: &s.problem.Rows}.Predecessors(ctx)
	if err != nil {
		return
	}
	order, distance := before.Spread([]int32{int32(target)})
	for state, d := range distance {
		if d == graph.None {
			order = append(order, int32(state))
		}
	}
	s.order, s.distance = order, distance
}
