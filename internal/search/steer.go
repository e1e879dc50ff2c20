package search

// Policies met on the way often hold some states in a trap, such as a full queue
// that it no longer pays to serve. Deep inside one, h is flat to the last digit
// and points nowhere, so each round frees only the trap's rim. The sign of it is
// that h keeps changing by its own size. The cure is to start again from a policy
// that heads from everywhere for one state: by turns, that with the largest
// reward and that with the largest h.

import (
	"context"
	"math"

	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/graph"
)

// steer tells whether it replaced the policy and the residuals.
func (s *Search) steer(ctx context.Context) bool {
	// Each time it waits longer, so that it cannot undo all progress for ever.
	if min(s.upheavals, s.stuck) < 2+3*s.steerings || s.last.changed == 0 || s.margin.side != 0 || s.Grounded {
		return false
	}
	s.upheavals = 0
	s.steerings++
	p, target := s.problem, s.bestState()
	if s.steerings%2 == 1 {
		target = richestState(p)
	}
	if s.orderFrom(ctx, target); s.distance == nil {
		return false
	}
	dbg("steer\n")
	g := graph.Graph{Rows: &p.Rows}
	s.Threads.For(s.split(), func(lo, hi int) {
		for state := lo; state < hi; state++ {
			if s.distance[state] > 0 {
				s.Policy[state] = g.MostDirect(state, s.distance)
			}
			s.residual[state] = p.RewardRate(p.Choice(state, int(s.Policy[state])))
		}
	})
	clear(s.h)
	clear(s.restsUntil)
	s.base, s.reward, s.sign, s.stale = nil, p.Reward, p.Sign, true
	// The horizon must now be long enough to make the way out worth taking.
	s.Estimate, s.drag, s.shift = s.extent(s.residual), 0, min(s.shift, safeShift)
	s.Work += 2 * s.passWork()
	return true
}

func richestState(p *check.Problem) (richest int) {
	most := math.Inf(-1)
	for state := range p.States() {
		first, end := p.ChoicesOf(state)
		for c := first; c < end; c++ {
			if r := p.RewardRate(c); r > most {
				richest, most = state, r
			}
		}
	}
	return richest
}
