package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/longrun-mdp/longrun/internal/par"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
)

// robustOptions adjusts robustInterval. Only delta is required.
type robustOptions struct {
	delta float64
	// support is nil, or has for each choice its distinct possible successors, or
	// none if they are not known. It must not depend on the counts.
	support [][]int32
	// allowed is nil, or marks the choices that policies may use. It may depend on
	// the counts. A state with none marked keeps them all.
	allowed []bool
	threads int
}

// A robustAnswer is in the user's units and sign.
type robustAnswer struct {
	// policy has the best proved gain.
	policy mdp.Policy
	// interval encloses, from every state, the gain of policy and the optimum over
	// the allowed choices.
	interval mdp.Interval
	// share is the part of the width that is due to each choice, under the two
	// extreme models. Choices that would matter once those are mended have none.
	share []float64
}

// robustInterval proves what it can from counts in which choices may be unseen.
// For one delta and one support, all its answers hold together with probability
// 1−δ: for any allowed choices, and as the counts grow. If ctx ends, the interval
// is wider and still true.
func robustInterval(ctx context.Context, counts *Counts, o robustOptions) (*robustAnswer, error) {
	units, err := newScale(counts.info)
	if err != nil {
		return nil, err
	}
	if err := checkSupport(counts, o.support); err != nil {
		return nil, err
	}
	space := counts.space
	r := newRegion(counts, units, o.support, o.delta, par.Threads(o.threads))
	best := aboutOptimum
	if o.allowed != nil {
		best, o.allowed = aboutDeterministic, withEveryState(space, o.allowed)
	}
	answer := &robustAnswer{share: make([]float64, space.Choices())}
	var gains [2]float64
	for e, q := range [...]question{upperEnd: best, lowerEnd: aboutDeterministic} {
		const tolerance = 1e-7
		look := r.outlook(end(e), q)
		look.allowed = o.allowed
		v := look.settle(ctx, make([]float64, space.States()), tolerance)
		gains[e], answer.policy = look.gain(v), deterministicPolicy(space, v.chance)
		for choice, often := range look.visits(ctx, v) {
			if often == 0 {
				continue
			}
			width := v.prospects[choice].width()
			if counts.samples[choice] == 0 && space.Expected == nil {
				width++
			}
			answer.share[choice] += often * width * units.rewards.Width()
		}
	}
	answer.interval = units.interval(gains[lowerEnd], gains[upperEnd])
	return answer, nil
}

func checkSupport(counts *Counts, support [][]int32) error {
	for state := 0; support != nil && state < counts.space.States(); state++ {
		for action := range counts.space.Actions(state) {
			choice := counts.space.Choice(state, action)
			declared := slices.Sorted(slices.Values(support[choice]))
			for _, o := range counts.rows[choice] {
				if _, found := slices.BinarySearch(declared, int32(o.Next)); !found && len(declared) > 0 {
					return fmt.Errorf("state %q, action %q led to %q, which the declared support rules out; add it",
						counts.space.StateName(state), counts.space.ActionName(state, action), counts.space.StateName(o.Next))
				}
			}
		}
	}
	return nil
}

func withEveryState(space *sim.Space, allowed []bool) []bool {
	allowed = slices.Clone(allowed)
	for state := range space.States() {
		if own := allowed[space.StateStart[state]:space.StateStart[state+1]]; !slices.Contains(own, true) {
			for action := range own {
				own[action] = true
			}
		}
	}
	return allowed
}

// deterministicPolicy takes chances that are 0 or 1.
func deterministicPolicy(space *sim.Space, chance []float64) mdp.Policy {
	actions := make([]int32, space.States())
	for state := range actions {
		actions[state] = int32(slices.Index(chance[space.StateStart[state]:space.StateStart[state+1]], 1))
	}
	return mdp.Policy{Action: actions}
}
