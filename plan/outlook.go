package plan

// From bounds on means to bounds on gains.
//
// Let Q(i, h) be the upper bound that choice i's samples give on r + P·h. For any
// vector h, let the residual of a state be its greatest Q less its h. Then the
// optimal gain from every state is at most the greatest residual, provided only that
// Q(i, v) is true for one vector v: the true bias of an optimal policy.
//
// Proof. Take that policy's closed class with the greatest gain g. There
// g + v(s) = r + P·v. Let s be the state of the class where v − h is greatest, say c.
// All that can follow s lies in the class, where v ≤ h + c. Q rises with its
// vector and shifts with it, so
//
//	g + h(s) + c = g + v(s) ≤ Q(i, v) ≤ Q(i, h) + c.
//
// So h may depend on the samples in any way, at no cost in confidence. The same
// holds for the gain of a fixed policy, with the average of Q over its actions. The
// search for h in this file and in chain.go affects the width, never the truth.

import (
	"context"
	"math"
	"slices"

	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/sim"
)

// Evidence is one way to bound a choice's r + P·h from above.
type evidence struct {
	row     sim.Tally
	samples float64
	// radius is the b of mean.go, and stake is zero unless it is a bet.
	radius, stake float64
	// If joint, the sampled rewards are bounded together with h. If not, reward
	// bounds their mean, and is rewardWidth above their average.
	joint               bool
	reward, rewardWidth float64
}

// An outlook is the most hopeful view of every choice that the samples allow, in
// the orientation of one end.
type outlook struct {
	*region
	end end
	// bets is nil, or has a second bound for each choice.
	balls, bets []evidence
	// The policy is given by chance, by choice. If that is nil it is the best
	// among the allowed choices, and if that is nil too, among all.
	chance  []float64
	allowed []bool
}

// addRewards appends two values that stand for a group's rewards, plus an offset.
// Of all laws on [0, 1] with the group's mean and variance, the one with an atom at
// 1 has the least average of ln(c − y), as that has a negative third derivative.
func (o *outlook) addRewards(s *sample, group sim.Outcome, share, offset float64) {
	mean, width := o.end.orient(o.scale.toUnit(group.Reward)), o.scale.rewards.Width()
	variance, room := min(group.Variance/width/width, mean*(1-mean)), 1-mean
	if width < 1e-100 || width > 1e100 { // squares may have left the range of floats
		variance = mean * room
	}
	atTop, rest := 0.0, mean
	if variance > 0 {
		atTop, rest = variance/(variance+room*room), mean-variance/room
	}
	s.values, s.shares = append(s.values, offset+rest, offset+1), append(s.shares, share*(1-atTop), share*atTop)
}

// A prospect is a choice's Q at some h.
type prospect struct {
	meanBound
	// from is the evidence that gave it, and top the best possible successor.
	from *evidence
	top  int32
}

func (p prospect) q() float64 { return p.from.reward + p.value }

// width is how far Q lies above what the samples average.
func (p prospect) width() float64 { return p.from.rewardWidth + max(p.value-p.mean, 0) }

func (o *outlook) fill(s *sample, e *evidence, h []float64) {
	s.values, s.shares = s.values[:0], s.shares[:0]
	for _, group := range e.row {
		if share := float64(group.Count) / e.samples; e.joint {
			o.addRewards(s, group, share, h[group.Next])
		} else {
			s.values, s.shares = append(s.values, h[group.Next]), append(s.shares, share)
		}
	}
}

func (e *evidence) ceiling(h []float64, top int32) float64 {
	if e.joint {
		return h[top] + 1
	}
	return h[top]
}

// prospect takes the state where h is greatest, and scratch space.
func (o *outlook) prospect(choice int, h []float64, top int32, s *sample) prospect {
	bottom := 0.0 // h is never negative
	if declared := o.supportOf(choice); declared != nil {
		top, bottom = declared[0], h[declared[0]]
		for _, next := range declared {
			if bottom = min(bottom, h[next]); h[next] > h[top] {
				top = next
			}
		}
	}
	ball := &o.balls[choice]
	o.fill(s, ball, h)
	best := prospect{s.overBall(ball.ceiling(h, top), ball.radius), ball, top}
	if ball.samples == 0 {
		best.mean = bottom
	}
	if o.bets != nil && o.bets[choice].samples > 0 {
		bet := &o.bets[choice]
		o.fill(s, bet, h)
		if p := (prospect{s.overBet(bet.ceiling(h, top), bet.radius, bet.stake), bet, top}); p.q() < best.q() {
			return p
		}
	}
	return best
}

// A view is an outlook at one vector h.
type view struct {
	// bound is proved to be at least the gain, in the outlook's orientation.
	bound     float64
	h         []float64
	prospects []prospect // by choice; without evidence where a choice is not in use
	chance    []float64  // the policy, by choice
	residual  []float64  // by state
}

func (o *outlook) uses(choice int) bool {
	if o.chance != nil {
		return o.chance[choice] > 0
	}
	return o.allowed == nil || o.allowed[choice]
}

// look sets v to the view at h, whose least entry is zero.
func (o *outlook) look(v *view, h []float64) {
	const workPerChoice = 500
	space := o.counts.space
	v.h = h
	if v.prospects == nil {
		v.prospects, v.chance, v.residual = make([]prospect, len(o.balls)), make([]float64, len(o.balls)), make([]float64, len(h))
	}
	top := int32(slices.Index(h, slices.Max(h)))
	o.threads.For(par.NewSplit(len(h), workPerChoice*int64(len(o.balls))), func(lo, hi int) {
		var scratch sample
		for state := lo; state < hi; state++ {
			best, q, longest := -1, 0.0, 0
			for choice := range choicesOf(space, state) {
				if v.chance[choice] = 0; !o.uses(choice) {
					continue
				}
				p := o.prospect(choice, h, top, &scratch)
				v.prospects[choice], longest = p, max(longest, len(p.from.row))
				switch {
				case o.chance != nil:
					v.chance[choice], q = o.chance[choice], q+o.chance[choice]*p.q()
				case best < 0, o.end == upperEnd && p.q() > q, o.end == lowerEnd && p.q() < q:
					best, q = choice, p.q()
				}
			}
			if best >= 0 {
				v.chance[best] = 1
			}
			rounding := (1e-12 + 1e-14*float64(longest+space.Actions(state))) * (1 + h[top])
			v.residual[state] = q - h[state] + rounding
		}
	})
	v.bound = slices.Max(v.residual)
}

// settle looks for the h with the least bound by Newton's method, which here is
// policy iteration for the agent and chance at once. It starts from h, which it
// does not change, and stops when the residuals lie within the tolerance. If ctx
// ends it returns the best view so far.
func (o *outlook) settle(ctx context.Context, h []float64, tolerance float64) *view {
	const mostPasses, fullSteps = 40, 12
	best, spare := new(view), new(view)
	o.look(best, h)
	latest, solver := best, chainSolver{threads: o.threads}
	for pass := 1; pass < mostPasses && spanOf(latest.residual) > tolerance; pass++ {
		step := solver.correction(ctx, o.chain(latest), latest.residual)
		if ctx.Err() != nil || step == nil {
			break
		}
		// Two players who both take full steps can cycle.
		length := 1.0
		if pass > fullSteps && pass%2 == 1 {
			length = 0.4
		}
		for state := range step {
			step[state] = latest.h[state] + length*step[state]
		}
		lowest := slices.Min(step)
		for state := range step {
			step[state] -= lowest
		}
		o.look(spare, step)
		if latest = spare; math.IsNaN(latest.bound) {
			break
		} else if latest.bound <= best.bound || spanOf(latest.residual) <= tolerance {
			best, spare = spare, best
		}
	}
	return best
}

// gain is the view's bound in the orientation of rewards.
func (o *outlook) gain(v *view) float64 {
	if !(v.bound < 1) {
		return o.end.orient(1)
	}
	return o.end.orient(max(v.bound, 0))
}

// visits returns how often the view's chain takes each choice in the long run.
func (o *outlook) visits(ctx context.Context, v *view) []float64 {
	solver := chainSolver{threads: o.threads}
	visits := make([]float64, len(v.chance))
	for state, often := range solver.frequencies(ctx, o.chain(v)) {
		for choice := range choicesOf(o.counts.space, state) {
			visits[choice] = often * v.chance[choice]
		}
	}
	return visits
}

// chain returns the derivative of the view's Q in h: the Markov chain of its
// policy under the worst laws.
func (o *outlook) chain(v *view) *chain {
	c := newChain(len(v.h))
	var s sample
	for state := range v.h {
		for choice := range choicesOf(o.counts.space, state) {
			p, chance := v.prospects[choice], v.chance[choice]
			if chance == 0 {
				continue
			}
			o.fill(&s, p.from, v.h)
			s.tilt(p.meanBound)
			for j, group := range p.from.row {
				if p.from.joint {
					c.add(int32(group.Next), chance*(s.shares[2*j]+s.shares[2*j+1]))
				} else {
					c.add(int32(group.Next), chance*s.shares[j])
				}
			}
			c.add(p.top, chance*p.leak)
		}
		c.endRow()
	}
	return c
}
