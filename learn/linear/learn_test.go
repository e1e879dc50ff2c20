package linear

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/longrun-mdp/longrun/iterate"
	"github.com/longrun-mdp/longrun/sim"
)

var updates = []iterate.Update{iterate.Softmax, iterate.Greedy, iterate.Mirror}

func TestEveryUpdateAndCriticLearnsAccessControl(t *testing.T) {
	m := builtin("access", nil)
	for _, critic := range []Critic{LSTD, TD} {
		for _, update := range updates {
			r := must(Learn(t.Context(), envOf(m), Options{Critic: critic, Update: update, Steps: 100_000, Seed: 1}))
			// The optimum is 2.748, and accepting everyone earns 2.181.
			if gain := evaluate(m, r.Policy).Gain; gain < 2.6 || r.Steps != 100_000 {
				t.Errorf("%v over %v earns %v after %d steps", update, critic, gain, r.Steps)
			}
		}
	}
}

func TestUnitsAndSignOfRewardsDoNotMatter(t *testing.T) {
	opt := Options{Steps: 20_000, Seed: 3}
	plain := must(Learn(t.Context(), envOf(walk("reward", 1, 0)), opt))
	costs := must(Learn(t.Context(), envOf(walk("cost", -1e-9, 3e-8)), opt))
	if got := (costs.Earned - 3e-8*20_000) / -1e-9; math.Abs(got-plain.Earned) > 1e-3 {
		t.Errorf("the trajectories differ: they earn %v and %v", got, plain.Earned)
	}
	m := walk("reward", 1, 0)
	if got, want := evaluate(m, costs.Policy).Gain, evaluate(m, plain.Policy).Gain; got != want {
		t.Errorf("the policies earn %v and %v", got, want)
	}
}

// Each round's policy must be the paper's rule, applied to the table of the last values.
func TestRoundsFollowTheUpdateRule(t *testing.T) {
	m := walk("reward", 1, 0)
	for _, update := range updates {
		logWeight, last, want := make([]float64, m.Choices()), make([]float64, m.Choices()), make([]float64, m.Choices())
		var steps int64
		var earned float64
		r := must(Learn(t.Context(), envOf(m), Options{Update: update, Steps: 5200, RoundSteps: 500, Round: func(r Round) error {
			o := must(r.Observation(t.Context(), m))
			for s := range m.States() {
				first, end := m.ChoicesOf(s)
				update.Apply(want[first:end], logWeight[first:end], last[first:end], r.Beta)
			}
			if distance := halfSpan(o.Policy, want); !(distance < 1e-9) {
				t.Errorf("%v, round %d: got %v, want %v", update, r.Rounds, o.Policy, want)
			}
			last, steps, earned = o.Q, steps+o.Steps, earned+o.Earned
			return nil
		}}))
		if r.Rounds != 10 || steps != 5200 || earned != r.Earned {
			t.Errorf("%v: the rounds add up to %d steps and %v; the result is %+v", update, steps, earned, r)
		}
	}
}

// faulty lets a test change what the step with a number returns.
type faulty struct {
	sim.Env
	countdown int
	fault     func() (float64, error)
}

func (f *faulty) Step(action int) (sim.State, float64, error) {
	state, reward, err := f.Env.Step(action)
	if f.countdown--; f.countdown == 0 {
		reward, err = f.fault()
	}
	return state, reward, err
}

func TestThePolicySoFarIsKept(t *testing.T) {
	m, broken := walk("reward", 1, 0), errors.New("broken")
	want := must(Learn(t.Context(), envOf(m), Options{Steps: 3000, RoundSteps: 1000})).Policy.Weights()
	for _, message := range []string{"broken", "must be finite", "canceled"} {
		ctx, cancel := context.WithCancel(t.Context())
		env := &faulty{envOf(m), 3500, func() (float64, error) {
			switch message {
			case "broken":
				return 0, broken
			case "canceled":
				cancel()
				return 0, nil
			}
			return math.Inf(1), nil
		}}
		r, err := Learn(ctx, env, Options{Steps: 1e9, RoundSteps: 1000})
		cancel()
		if wantError(t, err, message); r.Rounds != 3 || r.Steps > 3600 || !slices.Equal(r.Policy.Weights(), want) {
			t.Errorf("%s: got %+v", message, r)
		}
	}
}

func TestDivergenceGivesNoPolicy(t *testing.T) {
	for _, opt := range []Options{{Critic: TD, StepSize: 5}, {Critic: TD, StepSize: 1e300}, {Update: iterate.Mirror, Beta: 1e308}} {
		opt.Steps = 10_000
		if r, err := Learn(t.Context(), envOf(builtin("access", nil)), opt); !errors.Is(err, ErrDiverged) || r.Policy != nil {
			t.Errorf("%+v: got %+v, %v", opt, r, err)
		}
	}
}

func TestConstantRewardsAndTinyRunsDoNotDiverge(t *testing.T) {
	for _, critic := range []Critic{LSTD, TD} {
		for _, scale := range []float64{0, 1} {
			for _, steps := range []int64{1, 2, 30, 5000} {
				for _, shift := range []float64{0, 7} {
					if _, err := Learn(t.Context(), envOf(walk("reward", scale, shift)), Options{Critic: critic, Steps: steps}); err != nil {
						t.Errorf("%v, %d steps, rewards %v·r + %v: %v", critic, steps, scale, shift, err)
					}
				}
			}
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, opt := range map[string]Options{
		"number of steps":   {},
		"length of a round": {Steps: 1, RoundSteps: -1},
		"unknown critic":    {Steps: 1, Critic: 2},
		"unknown update":    {Steps: 1, Update: 3},
		"beta is NaN":       {Steps: 1, Beta: math.NaN()},
		"at least 1":        {Steps: 1, Update: iterate.Greedy, Beta: 0.5},
		"lambda is 1":       {Steps: 1, Lambda: new(1.0)},
		"step size":         {Steps: 1, StepSize: -1},
		"LSTD takes":        {Steps: 1, Features: must(ParseFeatures("levels:1000"))},
	} {
		_, err := Learn(t.Context(), envOf(walk("reward", 1, 0)), opt)
		wantError(t, err, want)
	}
}
