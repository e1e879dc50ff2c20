package linear

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/longrun-mdp/longrun/sim"
)

// A transition is one step as a critic sees it.
type transition struct {
	// features is x; decrease is x − x', where x' is the mean over the next
	// action; trace already includes x.
	features, decrease, trace *accumulator
	reward                    float64
}

// A critic estimates the weights of a policy's action values.
type critic interface {
	observe(*transition)
	// estimate ends a round.
	estimate(context.Context) ([]float64, error)
}

// A trajectory runs an environment and turns its steps into transitions.
type trajectory struct {
	env         sim.Env
	translation *translation
	random      *rand.Rand
	sign        float64 // of the reward that is maximised
	lambda      float64
	here        *situation
	step        transition

	// meanSquare is, for each feature, over the steps at which it was not zero.
	meanSquare, occurrences []float64
	steps                   int64
	earned, largestReward   float64
	// witnesses are states of this round that offered a choice, evenly spaced.
	witnesses []witness
}

type witness struct {
	x    []float64
	kind []int
}

const mostWitnesses = 256

func newTrajectory(env sim.Env, m *featureMap, lambda float64, seed uint64) (*trajectory, error) {
	const actionStream = 0x6c696e656172
	size := m.size()
	t := &trajectory{
		env: env, random: rand.New(rand.NewPCG(seed, actionStream)), sign: 1, lambda: lambda, here: m.newSituation(),
		step:       transition{features: newAccumulator(size), decrease: newAccumulator(size), trace: newAccumulator(size)},
		meanSquare: make([]float64, size), occurrences: make([]float64, size),
	}
	if env.Info().Minimize {
		t.sign = -1
	}
	var err error
	if t.translation, err = m.translate(variableNames(m.variables), m.kinds); err != nil {
		return nil, err
	}
	state, err := env.Reset(seed)
	if err != nil {
		return nil, err
	}
	return t, t.arrive(state)
}

func (t *trajectory) arrive(state sim.State) error {
	if err := t.translation.read(t.env, state, t.here); err != nil {
		return err
	}
	return t.here.describeState()
}

// run follows a policy for so many steps, and shows each to the critic.
func (t *trajectory) run(ctx context.Context, policy behaviour, steps int64, c critic) error {
	t.witnesses = t.witnesses[:0]
	spacing := steps/mostWitnesses + 1
	for i := range steps {
		if i%16 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if len(t.here.kind) > 1 && int64(len(t.witnesses))*spacing <= i {
			t.keepWitness()
		}
		if err := t.advance(policy); err != nil {
			return err
		}
		c.observe(&t.step)
	}
	return nil
}

func (t *trajectory) keepWitness() {
	t.witnesses = slices.Grow(t.witnesses, 1)[:len(t.witnesses)+1]
	w := &t.witnesses[len(t.witnesses)-1]
	w.x, w.kind = append(w.x[:0], t.here.x...), append(w.kind[:0], t.here.kind...)
}

func (t *trajectory) advance(policy behaviour) error {
	s, x, decrease := t.here, t.step.features, t.step.decrease
	if err := policy.weigh(s); err != nil {
		return err
	}
	action := draw(s.probability, t.random)
	x.reset()
	t.include(&s.state, 0, 1)
	for a := 0; len(s.kind) > 1 && a < len(s.kind); a++ {
		share := -s.probability[a]
		if a == action {
			share++
		}
		v, offset := s.actionFeatures(a)
		t.include(v, s.ofState.size+offset, share)
	}
	state, reward, err := t.env.Step(action)
	if err != nil {
		return err
	}
	if !finite(reward) {
		return fmt.Errorf("the reward of step %d is %v; it must be finite", t.steps+1, reward)
	}
	t.steps++
	t.earned += reward
	t.largestReward = max(t.largestReward, math.Abs(reward))
	if err := t.arrive(state); err != nil {
		return err
	}
	t.step.reward = t.sign * reward
	t.step.trace.advanceTrace(t.lambda, x, t.meanSquare)
	decrease.reset()
	for _, i := range x.active {
		decrease.addEntry(i, x.value[i])
	}
	decrease.add(&s.state, 0, -1) // the centred features have mean zero
	return nil
}

// include adds a multiple of v to the step's features, and notes the sizes of v.
func (t *trajectory) include(v *Vector, offset int, factor float64) {
	const smallest = 1e-200 // keeps divisions finite
	t.step.features.add(v, offset, factor)
	for _, e := range v.entries {
		i := offset + e.index
		t.occurrences[i]++
		t.meanSquare[i] += (e.value*e.value + smallest - t.meanSquare[i]) / t.occurrences[i]
	}
}

func draw(probability []float64, random *rand.Rand) int {
	u := random.Float64()
	for a, p := range probability[:len(probability)-1] {
		if u -= p; u < 0 {
			return a
		}
	}
	return len(probability) - 1
}

// spread returns the root mean square, over the witnesses, of the difference
// between the best and the worst action's score.
func (t *trajectory) spread(weights []float64) (float64, error) {
	s, size := t.here.newSituation(), 0.0
	for _, w := range t.witnesses {
		s.x, s.kind = w.x, w.kind
		if err := s.describeActions(); err != nil {
			return 0, err
		}
		scores := s.scores(weights)
		size = math.Hypot(size, slices.Max(scores)-slices.Min(scores))
	}
	return size / math.Sqrt(float64(max(1, len(t.witnesses)))), nil
}
