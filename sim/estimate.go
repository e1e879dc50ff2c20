package sim

// The gain of a policy from one trajectory, by batch means. The start of the
// trajectory, a twentieth or a little more, is dropped. The rest is cut into 20
// equal batches, whose means are nearly independent and normal if a batch is much
// longer than the chain's memory; Student's t then gives a 95% interval. Nothing
// checks that it is so long, so the interval is approximate, not a proof.

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/longrun-mdp/longrun/mdp"
)

const (
	// EstimateConfidence is the nominal coverage of an [Estimate]'s interval.
	EstimateConfidence = 0.95
	// FewestEstimateSteps is the shortest trajectory that [EstimateGain] accepts.
	FewestEstimateSteps = 100

	estimateBatches = 20
	studentQuantile = 2.093024054408310 // 97.5% at 19 degrees of freedom
	// Independent batch means exceed this correlation about once in a hundred.
	suspectCorrelation = 0.45
)

// An Actor is a policy at work: it picks an action of env's current state, and
// draws any random numbers from random.
type Actor func(env Env, state State, random *rand.Rand) (action int, err error)

// An Estimate is what a policy earned in a simulation, in the environment's sign.
type Estimate struct {
	// Gain is the average reward after the warm-up. It is NaN, and Interval the
	// whole line, if the run ended within [FewestEstimateSteps].
	Gain float64
	// Interval is an approximate confidence interval for the long-run average.
	Interval mdp.Interval
	// Steps counts the steps taken, warm-up included.
	Steps int64
	// Correlated is true if neighbouring batches resemble each other, a sign
	// that the run was too short and the interval is too narrow.
	Correlated bool
}

// EstimateGain resets env and runs a policy for so many steps. If ctx ends, or
// the environment or the policy fails, it returns the estimate so far with the error.
func EstimateGain(ctx context.Context, env Env, act Actor, steps int64, seed uint64) (Estimate, error) {
	rewards := blockSums{length: 1}
	err := rewards.simulate(ctx, env, act, steps, seed)
	return rewards.estimate(), err
}

// blockSums holds a series of any length as sums over equal blocks.
type blockSums struct {
	sums          [4096]float64
	full          int
	length, steps int64
}

func (b *blockSums) simulate(ctx context.Context, env Env, act Actor, steps int64, seed uint64) error {
	if steps < FewestEstimateSteps {
		return fmt.Errorf("%d steps are too few for an estimate; take at least %d", steps, FewestEstimateSteps)
	}
	const actorStream = 0x657374696d617465
	random := rand.New(rand.NewPCG(seed, actorStream))
	state, err := env.Reset(seed)
	if err != nil {
		return err
	}
	for b.steps < steps {
		if b.steps%64 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		action, err := act(env, state, random)
		if err != nil {
			return err
		}
		if action < 0 || action >= state.Actions {
			return fmt.Errorf("at step %d the policy took action %d, but the state has actions 0 to %d", b.steps+1, action, state.Actions-1)
		}
		var reward float64
		if state, reward, err = env.Step(action); err != nil {
			return err
		}
		if math.IsNaN(reward) || math.IsInf(reward, 0) {
			return fmt.Errorf("the reward of step %d is %v; it must be finite", b.steps+1, reward)
		}
		b.add(reward)
	}
	return nil
}

func (b *blockSums) add(x float64) {
	b.sums[b.full] += x
	if b.steps++; b.steps < int64(b.full+1)*b.length {
		return
	}
	if b.full++; b.full == len(b.sums) {
		b.full, b.length = b.full/2, b.length*2
		for i := range b.full {
			b.sums[i] = b.sums[2*i] + b.sums[2*i+1]
		}
		clear(b.sums[b.full:])
	}
}

func (b *blockSums) estimate() Estimate {
	if b.steps < FewestEstimateSteps {
		return Estimate{Gain: math.NaN(), Interval: mdp.Interval{Lower: math.Inf(-1), Upper: math.Inf(1)}, Steps: b.steps}
	}
	blocks := b.full / (estimateBatches + 1) // of one batch
	var means [estimateBatches]float64
	for i, sum := range b.sums[b.full-estimateBatches*blocks : b.full] {
		means[i/blocks] += sum
	}
	var gain, squares, products float64
	for i := range means {
		means[i] /= float64(int64(blocks) * b.length)
		gain += means[i]
	}
	gain /= estimateBatches
	for i, mean := range means {
		squares += (mean - gain) * (mean - gain)
		if i > 0 {
			products += (mean - gain) * (means[i-1] - gain)
		}
	}
	radius := studentQuantile * math.Sqrt(squares/(estimateBatches*(estimateBatches-1)))
	const rounding = 1e-12
	return Estimate{
		Gain: gain, Interval: mdp.Interval{Lower: gain - radius, Upper: gain + radius}, Steps: b.steps,
		Correlated: products > suspectCorrelation*squares && radius > rounding*math.Abs(gain),
	}
}
