package learn_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/longrun-mdp/longrun/iterate"
	"github.com/longrun-mdp/longrun/learn"
	"github.com/longrun-mdp/longrun/mdp"
	"github.com/longrun-mdp/longrun/sim"
	"github.com/longrun-mdp/longrun/solve"
)

// patience has the optimal gain 1.6, for a in state 0 and b in state 1, although
// b pays more at once. The uniform policy earns 9/14.
func patience(name string, scale, shift float64) *mdp.Model {
	b := mdp.Builder{Rewards: []string{name}}
	add := func(state, action string, reward, toOne float64) {
		b.Action(state, action, scale*reward+shift).To("0", 1-toOne).To("1", toOne)
	}
	add("0", "a", 0, 0.4)
	add("0", "b", 1, 0)
	add("1", "a", 0, 0.1)
	add("1", "b", 2, 0.9)
	return must(b.Build())
}

const patienceOptimum, patienceUniform = 1.6, 9.0 / 14

func everyLearner() map[string]learn.Options {
	all := map[string]learn.Options{"politex": {Method: learn.Politex}, "differential-q": {Method: learn.DifferentialQ}, "scheduled": {Method: learn.Scheduled}}
	for _, critic := range []learn.Critic{learn.Counts, learn.TD, learn.LSTD} {
		for _, update := range []iterate.Update{iterate.Greedy, iterate.Softmax, iterate.Mirror} {
			all[critic.String()+"-"+update.String()] = learn.Options{Critic: critic, Update: update}
		}
	}
	return all
}

func TestEveryLearnerFindsTheOptimum(t *testing.T) {
	for name, opt := range everyLearner() {
		for _, m := range []*mdp.Model{patience("reward", 1, 0), patience("cost", -100, 300), patience("reward", 1, 1e9)} {
			found := 0
			for opt.Seed = range uint64(5) {
				opt.Steps = 20_000
				policy := must(must(learn.Run(t.Context(), envOf(m), opt)).Policy.On(m))
				if slices.Equal(policy.Action, []int32{0, 1}) {
					found++
				}
			}
			// The schedule's β is so large that it keeps what looks best in the first round.
			if found < 3 && opt.Method != learn.Scheduled {
				t.Errorf("%s on %s: optimal in %d runs of 5", name, m.Rewards[0].Name, found)
			}
		}
	}
}

func TestUnitsAndSignOfRewardsChangeNothing(t *testing.T) {
	for name, opt := range everyLearner() {
		opt.Steps = 1000
		plain := must(learn.Run(t.Context(), envOf(patience("reward", 1, 0)), opt))
		costs := must(learn.Run(t.Context(), envOf(patience("cost", -64, 0)), opt))
		if costs.Reward != -64*plain.Reward || !reflect.DeepEqual(plain.Policy, costs.Policy) {
			t.Errorf("%s: the rewards sum to %v, and the costs to %v", name, plain.Reward, costs.Reward)
		}
	}
}

// Under the uniform policy h(1) − h(0) = 5/7, which gives Q = r + P·h.
func TestCriticsTendToTheActionValues(t *testing.T) {
	const h = 5.0 / 7
	m, want := patience("reward", 1, 0), []float64{0.4 * h, 1, 0.1 * h, 2 + 0.9*h}
	for _, opt := range []learn.Options{
		{Critic: learn.LSTD}, {Critic: learn.TD}, {Critic: learn.TD, Lambda: new(0.0)}, {Critic: learn.TD, Lambda: new(0.8)},
	} {
		var q []float64
		opt.Steps, opt.Tau, opt.Beta = 400_000, 100_000, 1e-12
		opt.OnRound = func(v learn.View) error { q = must(v.Observation(m)).Q; return nil }
		must(learn.Run(t.Context(), envOf(m), opt))
		for pair := range q {
			if !(math.Abs(q[pair]-q[0]-(want[pair]-want[0])) < 0.08) {
				t.Errorf("%v: Q is %v, want %v and a constant", opt.Critic, q, want)
			}
		}
	}
}

func TestPolitexFollowsTheSumOfItsValues(t *testing.T) {
	m, sum := patience("reward", 0.5, 0), make([]float64, 4)
	r := must(learn.Run(t.Context(), envOf(m), learn.Options{Method: learn.Politex, Steps: 2500, Beta: 0.25, OnRound: func(v learn.View) error {
		followed := must(v.Followed(m)).Probability
		for _, a := range []int{0, 2} {
			if want := 1 / (1 + math.Exp(0.25*(sum[a+1]-sum[a]))); math.Abs(followed[a]-want) > 1e-12 {
				t.Errorf("round %d: probability %v, want %v", v.Round, followed[a], want)
			}
		}
		for pair, q := range must(v.Observation(m)).Q {
			sum[pair] += q
		}
		return nil
	}}))
	if r.Rounds != 50 {
		t.Errorf("%d rounds, want 50", r.Rounds)
	}
}

func TestScheduleHasRoundsOfTheTwoThirdsPower(t *testing.T) {
	r := must(learn.Run(t.Context(), envOf(patience("reward", 1, 0)), learn.Options{Method: learn.Scheduled, Steps: 8000}))
	if o := r.Options; o.Tau != 400 || o.Beta != 20 || r.Rounds != 20 || o.Update != iterate.Mirror || o.Critic != learn.TD {
		t.Errorf("%d rounds with %+v", r.Rounds, o)
	}
}

func TestWatchingAndThreadsChangeNothing(t *testing.T) {
	m := builtin(t, "access", nil)
	judge := must(learn.NewJudge(t.Context(), m, solve.Options{}))
	for name, opt := range everyLearner() {
		opt.Steps, opt.Seed = 500, 3
		plain := must(learn.Run(t.Context(), envOf(m), opt))
		curve := learn.Curve{Judge: judge}
		opt.Threads = 1
		watched := must(learn.Run(t.Context(), envOf(m), curve.Watch(t.Context(), opt)))
		if plain.Reward != watched.Reward || !reflect.DeepEqual(plain.Policy, watched.Policy) {
			t.Errorf("%s: the results differ", name)
		}
		if last := curve.Points[len(curve.Points)-1]; last.Steps != 500 || math.IsNaN(last.PseudoRegret) != (opt.Method == learn.DifferentialQ) {
			t.Errorf("%s: the last point is %+v", name, last)
		}
	}
}

func TestTDAllocatesNothingPerStep(t *testing.T) {
	env := envOf(patience("reward", 1, 0))
	allocations := func(opt learn.Options, steps int64) float64 {
		opt.Steps = steps
		return testing.AllocsPerRun(5, func() { must(learn.Run(context.Background(), env, opt)) })
	}
	for _, opt := range []learn.Options{{Critic: learn.TD}, {Method: learn.DifferentialQ}} {
		if short, long := allocations(opt, 1000), allocations(opt, 100_000); long > short {
			t.Errorf("%v: %v allocations in 1,000 steps, and %v in 100,000", opt.Method, short, long)
		}
	}
}

// faulty replaces one step of an environment.
type faulty struct {
	sim.Env
	after int
	step  func() (sim.State, float64, error)
}

func (f *faulty) Step(action int) (sim.State, float64, error) {
	if f.after--; f.after == -1 {
		return f.step()
	}
	return f.Env.Step(action)
}

func TestAFailingEnvironmentLeavesThePolicySoFar(t *testing.T) {
	m := patience("reward", 1, 0)
	for message, fault := range map[string]struct {
		state  sim.State
		reward float64
		err    error
	}{
		"step 3001: it broke":        {err: errors.New("it broke")},
		"the reward is NaN":          {state: sim.State{Actions: 2}, reward: math.NaN()},
		"3 actions, but had 2":       {state: sim.State{Actions: 3}},
		"state 7 has 0 actions":      {state: sim.State{ID: 7}},
		"does not number its states": {state: sim.State{ID: sim.Unnumbered, Actions: 1}},
		"has the ID 2147483647":      {state: sim.State{ID: math.MaxInt32, Actions: 1}},
		"more than 67108864 pairs":   {state: sim.State{ID: 2, Actions: math.MaxInt}},
	} {
		for _, opt := range []learn.Options{{}, {Critic: learn.TD}, {Method: learn.DifferentialQ}} {
			opt.Steps = 10_000
			r, err := learn.Run(t.Context(), &faulty{envOf(m), 3000, func() (sim.State, float64, error) { return fault.state, fault.reward, fault.err }}, opt)
			if err == nil || !strings.Contains(err.Error(), message) {
				t.Fatalf("the error is %v, want %q", err, message)
			}
			opt.Steps = 3000
			if want := must(learn.Run(t.Context(), envOf(m), opt)); r.Steps != 3000 || r.Reward != want.Reward || !reflect.DeepEqual(r.Policy, want.Policy) {
				t.Errorf("%s: %+v, want %+v", message, r, want)
			}
		}
	}
}

func TestCancellationLeavesThePolicySoFar(t *testing.T) {
	m := patience("reward", 1, 0)
	for name, opt := range everyLearner() {
		ctx, cancel := context.WithCancel(t.Context())
		opt.Steps = math.MaxInt64
		env := envOf(m)
		r, err := learn.Run(ctx, &faulty{env, 500, func() (sim.State, float64, error) { cancel(); return env.Step(0) }}, opt)
		if !errors.Is(err, context.Canceled) || r.Steps <= 500 || r.Policy.States() != 2 {
			t.Errorf("%s: %v, with %+v", name, err, r)
		}
		cancel()
	}
}

func TestStatesNeverMetActAtRandom(t *testing.T) {
	m := builtin(t, "riverswim", parameters{"n": 50})
	r := must(learn.Run(t.Context(), envOf(m), learn.Options{Steps: 10}))
	policy := must(r.Policy.On(m))
	if _, met := r.Policy.Action(49); met || policy.Validate(m) != nil || policy.Chance(m, 49, 1) != 0.5 || policy.Chance(m, 0, 1) == 0.5 {
		t.Errorf("the policy is %v", policy)
	}
	if _, err := r.Policy.On(builtin(t, "access", nil)); err == nil {
		t.Error("the policy fits another model")
	}
}

type undeclared struct{ sim.Env }

func (undeclared) Info() sim.Info { return sim.Info{} }

func TestBadOptionsAreRefused(t *testing.T) {
	for message, opt := range map[string]learn.Options{
		"number of steps": {},
		"not declared":    {Steps: 1},
		"must run upward": {Steps: 1, RewardRange: mdp.Interval{Lower: 1}},
		"at least 1":      {Steps: 1, Update: iterate.Greedy, Beta: 0.25},
		"beta is NaN":     {Steps: 1, Beta: math.NaN()},
		"lambda is 1":     {Steps: 1, Lambda: new(1.0)},
		"unknown critic":  {Steps: 1, Critic: 9},
		"rising order":    {Steps: 9, Checks: []int64{3, 2}},
	} {
		if _, err := learn.Run(t.Context(), undeclared{}, opt); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("the error is %v, want %q", err, message)
		}
	}
}
