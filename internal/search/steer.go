package search

// Policies met on the way often hold some states in a trap, such as a full queue
// that it no longer pays to serve. Deep inside one, h is flat to the last digit
// and points nowhere, so each round frees only the trap's rim. The sign of it is
// that h keeps changing by its own size. The cure is to start again from a policy
// that heads from everywhere for one place: by turns, the states with the largest
// reward and that with the largest h. The same cures a plateau, such as a large grid
// with one goal.

import (
	"context"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/check"
	"github.com/longrun-mdp/longrun/internal/graph"
)

// steerWait is how many rounds must show signs of a trap. It grows with each
// steering, so that they cannot undo all progress for ever.
func (s *Search) steerWait() int {
	wait := 2 + 3*s.steerings
	if s.states < shallowModel {
		wait += 3
	}
	if s.inSingle() {
		wait += 27 * s.steerings // rounds are cheap, and starting again is not
	}
	if s.inSingle() && s.Estimate.Width() > 2*s.firstWidth {
		wait += 30 // the traps are many and shallow, and rounds will clear them
	}
	return wait
}

// isPlateau reports whether, after a few rounds, most states still have the same
// residual. Rewards are then so sparse that news of them has yet to arrive.
func (s *Search) isPlateau() bool {
	if s.Rounds < 4 || s.Rounds > 8 || s.stuck == 0 || s.last.changed <= 1 || s.part != nil || s.Estimate.Width() < s.firstWidth/8 {
		return false
	}
	var sample [64]float64
	for i := range sample {
		sample[i] = s.residual[uint64(uint32(i)*0x9e3779b1)*uint64(s.states)>>32]
	}
	slices.Sort(sample[:])
	return sample[47]-sample[16] < s.firstWidth/2048
}

// steer tells whether it replaced the policy and the residuals.
func (s *Search) steer(ctx context.Context) bool {
	wait := s.steerWait()
	// Stopping at once is a trap too, but one in which h stays small.
	creeping := !s.inSingle() && s.stuck >= 6*wait
	trapped := s.stuck >= wait && !s.subsiding && (s.upheavals >= wait || creeping || s.Grounded && s.steerings == 0)
	if !trapped && !s.onPlateau || s.part != nil || s.last.changed == 0 || s.margin.side != 0 {
		return false
	}
	s.upheavals, s.onPlateau = 0, false
	s.steerings++
	p, targets := s.problem, []int32{int32(s.bestState())}
	if s.steerings%2 == 1 {
		targets = richestStates(p)
	}
	if (graph.Graph{Rows: &p.Rows}).Steer(ctx, targets, s.Policy, s.Threads) != nil {
		return false
	}
	s.forget()
	// The horizon must now be long enough to make the way out worth taking.
	s.drag, s.shift, s.stale = 0, min(s.shift, safeShift), true
	s.Work += 2 * s.passWork()
	return true
}

// isLeftover tells whether h is mostly what the traps of earlier policies piled
// up over a long horizon. It would outweigh the real differences in gain.
func (s *Search) isLeftover() bool {
	return s.method == Direct && s.shift <= safeShift && s.margin.side == 0 && s.last.gained > s.drag &&
		s.shift*s.fastest*s.last.spread > 1e-4*s.firstWidth
}

// forget returns to h = 0, but keeps the policy.
func (s *Search) forget() {
	p := s.problem
	clear(s.h)
	s.knownExtent, s.rivals = nil, nil
	for state, action := range s.Policy {
		s.residual[state] = p.RewardRate(p.Choice(state, int(action)))
	}
	s.base, s.reward, s.sign, s.Estimate = nil, p.Reward, p.Sign, s.extent(s.residual)
}

func richestStates(p *check.Problem) (richest []int32) {
	most := math.Inf(-1)
	for state := range p.States() {
		own := math.Inf(-1)
		for c, end := p.ChoicesOf(state); c < end; c++ {
			own = max(own, p.RewardRate(c))
		}
		if own > most {
			richest, most = richest[:0], own
		}
		if own == most {
			richest = append(richest, int32(state))
		}
	}
	return richest
}
