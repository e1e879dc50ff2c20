package learn

import (
	"context"
	"errors"
	"math"

	"github.com/longrun-mdp/longrun/iterate"
	"github.com/longrun-mdp/longrun/mdp"
)

// A View shows a run to a callback. It is valid until the callback returns.
type View struct {
	// Steps and Reward are the totals so far.
	Steps  int64
	Reward float64
	// Round counts from 1. It is 0 for [DifferentialQ].
	Round int

	run *run
	q   []float64
}

// Recommended returns the policy that the run would give if it ended here.
func (v View) Recommended(ctx context.Context) (*Policy, error) { return v.run.policy(ctx) }

// Followed returns the randomised policy of this round, for the model simulated.
func (v View) Followed(m *mdp.Model) (mdp.Policy, error) {
	probability, err := spread(m, v.run.places, func(at place, chance []float64) { copy(chance, v.run.chance[at.first:at.end]) }, uniform)
	return mdp.Policy{Probability: probability}, err
}

// Observation returns the round that has just ended as an [iterate.Audit] of the
// model simulated wants it. States not met have the value 0. It is for OnRound.
func (v View) Observation(m *mdp.Model) (iterate.Observation, error) {
	if v.q == nil {
		return iterate.Observation{}, errors.New("there are action values only at the end of a round")
	}
	r := v.run
	followed, err := v.Followed(m)
	if err != nil {
		return iterate.Observation{}, err
	}
	q, err := spread(m, r.places, func(at place, values []float64) {
		for a, q := range v.q[at.first:at.end] {
			values[a] = q / math.Abs(r.scale)
		}
	}, func([]float64) {})
	return iterate.Observation{
		Policy: followed.Probability, Q: q,
		Steps: v.Steps - r.stepsBefore, Earned: math.Copysign(1, r.scale) * (v.Reward - r.earnedBefore),
	}, err
}
